"""A LemmaScript project's list gives the options, and its generated lines stay."""

import pytest

from lemmabot.config import Config
from lemmabot.dafny.project.load import Loader, load_program
from lemmabot.errors import LemmabotError
from lemmabot.gate.read_answer import read_file
from lemmabot.git.snapshot import scope_between
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.settings_changes import loosened_settings
from lemmabot.tree import Tree
from tests.support.dafny import write_tree

LIST = "app/LemmaScript-files.txt"
GENERATED = "lemma L(x: int)\n  ensures x <= x\n{\n}\n"


def project(root, entries):
    return write_tree(root, {LIST: entries, "app/src/a.dfy": GENERATED, "app/src/b.dfy": ""})


@pytest.mark.parametrize(
    ("entries", "options"),
    [
        ("src/a.ts\nsrc/b.ts 9", {}),
        ("src/a.ts 120".encode("utf-16"), {"verification-time-limit": 120}),
        (
            b"\xef\xbb\xbf ./src/a.ts\t30 --isolate-assertions --resource-limit 5e6 \r\n\r\n",
            {"verification-time-limit": 30, "isolate-assertions": True, "resource-limit": 5000000},
        ),
        ("src/a.ts --cores 4 --plugin=x --function-syntax:3", {"function-syntax": "3"}),
    ],
)
def test_a_file_gets_the_limit_and_the_flags_of_its_line(tmp_path, entries, options):
    assert load_program(project(tmp_path, entries), Config(), "app/src/a.dfy").options == options


def test_a_wrong_value_names_the_list(tmp_path):
    with pytest.raises(LemmabotError, match=f"{LIST}: resource-limit is 'lots'"):
        load_program(project(tmp_path, "src/a.ts --resource-limit lots"), Config(), "app/src/a.dfy")


def test_an_edit_to_the_list_verifies_its_file_and_cannot_loosen_it_in_silence(tmp_path):
    base = project(tmp_path / "base", "src/a.ts\nsrc/b.ts")
    head = project(tmp_path / "head", "src/a.ts --relax-definite-assignment\nsrc/b.ts")
    scope = scope_between(base, head)

    assert [unit.path for unit in select(scope, Config()).units] == ["app/src/a.dfy"]
    (finding,) = loosened_settings(scope, Config())
    assert (finding.file, "relax-definite-assignment" in finding.message) == (LIST, True)


@pytest.mark.parametrize(
    ("written", "answer", "is_allowed"),
    [
        (GENERATED, GENERATED.replace("{\n", "{\n  assert true;\n"), True),
        (GENERATED.replace("{\n", "{\n  // TODO\n"), GENERATED.replace("{\n", "{\n  {}\n"), True),
        (GENERATED, GENERATED.replace("{\n", "{ assert true;\n"), False),
        (GENERATED, GENERATED.replace("lemma", "lemma {:induction false}"), False),
    ],
)
def test_the_gate_lets_an_answer_only_add_to_the_generated_lines(
    tmp_path, written, answer, is_allowed
):
    tree = write_tree(tmp_path, {"a.dfy": written, "a.dfy.gen": GENERATED})
    program = load_program(tree, Config(), "a.dfy")

    read = read_file(program, [program.find("L")], program.source.with_text(answer))

    assert isinstance(read, dict) if is_allowed else "only add whole lines" in str(read[0])


def test_the_generated_text_of_a_file_is_read_once_for_all_that_include_it(tmp_path, monkeypatch):
    users = {f"user{number}.dfy": 'include "a.dfy"' for number in range(3)}
    tree = write_tree(tmp_path, {"a.dfy": GENERATED, "a.dfy.gen": GENERATED, **users})
    asked, read = [], Tree.read
    monkeypatch.setattr(Tree, "read", lambda self, path: asked.append(path) or read(self, path))
    loader = Loader(tree, Config())

    programs = [program for path in users for program in loader.programs(path)]

    assert [list(program.generated) for program in programs] == [["a.dfy"]] * 3
    assert asked.count("a.dfy.gen") == 1
