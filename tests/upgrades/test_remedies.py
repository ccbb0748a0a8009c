"""What each remedy writes. Dafny is not asked whether it helps."""

from textwrap import dedent

import pytest

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile, replaced
from lemmabot.findings import Proof
from lemmabot.gate import Answer
from lemmabot.gate.read_answer import read_file
from lemmabot.upgrades.remedies import remedies_for
from lemmabot.upgrades.search import Case, Trial, _copy
from tests.support.dafny import program_of

SOURCE = """\
module Lib { function Far(n: int): int { n } }
function Near(n: int): int { Lib.Far(n) }
lemma One(n: int) ensures Near(n) == n {}
lemma All() ensures forall n :: Near(n) == n {}
method Work(n: int) returns (r: int)
  ensures r == Near(n)
{
  // Why.
  One(n);
  All(); // Everywhere.
  assert Near(n) == n && n + 0 == n;
  r := n;
  One(r);
  if n > 0 {
    r := n;
  } else {}
}
"""


def versions(source, name="Work", version=(4, 11, 0), unused=("Far",)):
    """Return the file after each remedy, by what the remedy is called."""
    program = Program.of(source)
    target = program.find(name)
    remedies = remedies_for(program, target, version, unused)
    return [(each.description, replaced(source.text, each.edits)) for each in remedies]


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("isolating", "method {:isolate_assertions} Work("),
        ("hiding", "{\n  hide Lib.Far;\n  // Why."),
        ("keeping facts", "== n by {\n    One(n);\n    All(); // Everywhere.\n  }\n  r := n;"),
        ("splitting", "  assert Near(n) == n;\n  assert n + 0 == n;\n"),
        ("dropping the call of `One` on line 9", "// Why.\n  All();"),
        (
            "moving the call of `One` on line 13",
            "  r := n;\n  if n > 0 {\n    One(r);\n    r := n;",
        ),
        ("moving the call of `One` on line 13", "} else { One(r); }"),
        ("moving the call of `All`", "} else {}\n  All();\n}"),
    ],
)
def test_a_remedy_is_written_as_a_person_would(words, written):
    found = versions(SourceFile.from_text("a.dfy", SOURCE))

    assert [text for description, text in found if words in description and written in text]


@pytest.mark.parametrize(
    "raw",
    [
        SOURCE.encode(),
        SOURCE.replace("\n", "\r\n").encode("utf-16"),
        SOURCE.replace("  ", "\t").replace("Why", "W\xe9").encode("latin-1"),
        SOURCE.replace("// Why.", "").replace("// Everywhere.", "").replace("\n", " ").encode(),
        SOURCE.replace("{\n  // Why.", "{ /* Why,\n  and how. */").encode(),
    ],
    ids=["plain", "windows", "tabs", "one-line", "long-comment"],
)
def test_every_remedy_changes_only_proof_text_and_keeps_the_line_ends(raw):
    source = SourceFile("a.dfy", raw)
    program = Program.of(source)
    target = program.find("Work")

    found = versions(source)

    assert len(found) > 10
    for _, text in found:
        answers = read_file(program, [target], source.with_text(text))
        assert isinstance(answers, dict), answers
        assert isinstance(answers[target], Answer)
        assert "\n" not in text.replace(source.newline, "")


@pytest.mark.parametrize(
    ("header", "is_dropped"),
    [("lemma L() ensures true", True), ("lemma L()", False), ("method L() ensures true", False)],
)
def test_only_the_steps_of_a_lemma_with_a_postcondition_are_dropped(header, is_dropped):
    source = SourceFile.from_text("a.dfy", header + " { assert 1 < 2; assert 2 < 3; }")

    left = {text.count("assert ") for _, text in versions(source, "L")}

    assert left == ({0, 1, 2} if is_dropped else {2})


def test_definitions_are_hidden_together_and_one_at_a_time():
    found = versions(SourceFile.from_text("a.dfy", SOURCE), unused=("Near", "Far"))

    hidden = [text.split("hide ")[1].split(";")[0] for _, text in found if "hide " in text]
    assert hidden == ["Near, Lib.Far", "Near", "Lib.Far"]


def test_an_older_dafny_gets_only_what_it_can_read():
    texts = [text for _, text in versions(SourceFile.from_text("a.dfy", SOURCE), version=(4, 2, 0))]

    assert "{:vcs_split_on_every_assert}" in texts[0]
    assert not [text for text in texts if "hide" in text or "All() by" in text]


def test_a_functions_body_is_left_alone_and_no_attribute_is_repeated():
    text = "function F(n: int): int { assert n == n && true; n }\n@IsolateAssertions\nmethod M() {}"
    source = SourceFile.from_text("a.dfy", text)

    assert [name for name, _ in versions(source, "F")] == ["isolating its assertions"]
    assert versions(source, "M") == []


@pytest.mark.parametrize(
    ("text", "name", "copy"),
    [
        ("lemma L(n: nat) { L(n - 1); M.L(n); }", "L", "lemma T(n: nat) { T(n - 1); M.L(n); }"),
        ("class C { constructor {:a} () {} }", "C._ctor", "constructor {:a} T () {}"),
        (
            """
            abstract module A { lemma L(n: nat) requires n > 0 }
            module B refines A { lemma L... ensures n > 1 {} }
            """,
            "B.L",
            "lemma T(n: nat) requires n > 0 ensures n > 1 {}",
        ),
    ],
)
def test_a_copy_has_another_name_and_the_whole_contract(text, name, copy):
    program = program_of(dedent(text))
    case = Case(program, program.find(name), [Proof("proved", 1)], goal=0)

    assert " ".join(_copy(Trial(case, ()), "T").split()) == copy
