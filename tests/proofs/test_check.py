"""Files are verified the way their project does it, and once."""

import shlex
import subprocess
from dataclasses import replace

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.config import CONFIG_PATH
from lemmabot.verdict import Conclusion, judge_proofs
from tests.support.dafny import INSTALLATIONS, write_tree
from tests.support.proofs import check, summary

PROJECT = {
    "dfyconfig.toml": 'includes = ["src/*.dfy"]',
    "src/a.dfy": "module A { const size := 2 }",
    "src/b.dfy": "module B {\n  import A\n  lemma L() { assert A.size == 2; }\n}",
}


async def test_a_change_that_breaks_a_distant_proof_fails_there_and_can_be_repeated(
    verifier, tmp_path
):
    edits = {"src/a.dfy": "module A { const size := 3 }"}

    result = await check(verifier, PROJECT, edits)

    (finding,) = result.findings
    assert (finding.name, finding.file, finding.line, finding.new) == ("B.L", "src/b.dfy", 3, True)
    write_tree(tmp_path, PROJECT | edits)
    assert "b.dfy(3," in repeat(result.commands[0], tmp_path)


def repeat(command, folder):
    argv = [INSTALLATIONS.executables[0], *shlex.split(command)[1:]]
    environment = INSTALLATIONS.environment()
    return subprocess.run(argv, cwd=folder, env=environment, capture_output=True, text=True).stdout


async def test_deleting_an_included_file_fails_its_user(verifier):
    base = {"lib.dfy": "const c := 1", "app.dfy": 'include "lib.dfy"'}

    result = await check(verifier, base, {"lib.dfy": None})

    assert summary(result) == [("app.dfy", "error")]


async def test_without_a_base_included_files_are_not_taken_on_trust(verifier):
    files = {"app.dfy": 'include "lib.dfy"', "lib.dfy": "lemma Wrong() ensures false {}"}

    result = await check(verifier, None, files, named=["app.dfy"])

    assert summary(result) == [("Wrong", "error")]


async def test_an_unchanged_run_starts_no_dafny_even_for_probes(fresh_verifier):
    text = "method M(s: set<int>) returns (r: int) requires 1 in s ensures r > 0 { r := 2; }"
    base, edits, cache = {"a.dfy": text}, {"a.dfy": text.replace("> 0", "> 1")}, MemoryCache()
    first = await check(fresh_verifier, base, edits, cache)
    started = fresh_verifier.runs_started

    second = await check(fresh_verifier, base, edits, cache)

    assert replace(second, declarations=first.declarations, queries=first.queries) == first
    assert (first.declarations.verified, second.declarations.cached) == (1, 1)
    assert fresh_verifier.runs_started == started > 1


async def test_a_file_that_resolves_only_from_the_root_is_verified_from_there(verifier):
    base = {
        "root.dfy": 'include "a.dfy"\ninclude "b.dfy"',
        "a.dfy": "module A { const size := 2 }",
        "b.dfy": "module B { import A }",
    }

    result = await check(
        verifier, base, {"b.dfy": "module B { import A lemma L() ensures A.size == 2 {} }"}
    )

    assert (summary(result), result.proved) == ([], 1)


async def test_checking_only_excluded_files_is_not_a_pass(verifier):
    result = await check(verifier, None, {CONFIG_PATH: 'exclude = ["a.dfy"]', "a.dfy": ""})

    assert judge_proofs(result).conclusion is Conclusion.ACTION_REQUIRED
    assert "Nothing was verified" in result.breakdowns[0]


async def test_a_pinned_version_that_is_missing_is_named_once(verifier):
    base = {CONFIG_PATH: '[dafny]\nversion = "4.99"'}

    result = await check(verifier, base, {"a.dfy": "// a", "b.dfy": "// b"})

    (breakdown,) = result.breakdowns
    assert "pins Dafny 4.99" in breakdown
    assert list(result.unchecked) == ["a.dfy", "b.dfy"]


async def test_a_file_saved_another_way_is_no_change_and_keeps_its_lines(verifier):
    text = "// é\nlemma {:axiom} A() ensures 1 > 2\n\nlemma L(x: int)\n  ensures x > 0\n{}\n"
    resaved = text.replace("\n", "\r\n").replace("  ", "\t").rstrip().encode("utf-16")

    result = await check(verifier, {"é.dfy": text}, {"é.dfy": resaved})

    assert [(f.name, f.line, f.new) for f in result.findings] == [("A", 2, False)]


@pytest.mark.parametrize("project", [{}, {"dfyconfig.toml": ""}], ids=["includes", "project"])
async def test_a_type_error_is_reported_once_after_a_run_on_each_side(project, fresh_verifier):
    users = {f"user{n}.dfy": f'include "core.dfy"\nconst c{n} := size' for n in range(4)}
    base = project | users | {"core.dfy": "const size: int := 1"}

    result = await check(fresh_verifier, base, {"core.dfy": "const size: int := true"})

    assert (summary(result), fresh_verifier.runs_started) == ([("size", "error")], 2)


async def test_an_old_type_error_in_a_project_hides_no_proof_of_its_other_files(verifier):
    base = PROJECT | {"src/old.dfy": "module Old { const c: bool := 1 }"}

    result = await check(verifier, base, {"src/a.dfy": "module A { const size := 3 }"})

    assert summary(result) == [("B.L", "error"), ("Old.c", "old error")]


async def test_a_file_that_stops_resolving_alone_fails_though_its_includer_resolves(verifier):
    base = {"lib.dfy": "const a := 1\nconst b := a", "app.dfy": 'include "lib.dfy"'}
    edits = {"lib.dfy": "const b := a", "app.dfy": 'include "lib.dfy"\nconst a := 1'}

    assert set(summary(await check(verifier, base, edits))) == {("b", "error")}


async def test_an_error_is_shown_as_it_arrives_and_has_its_column_and_related_place(fresh_verifier):
    shown = []
    fresh_verifier.progress.show_error = shown.append

    result = await check(fresh_verifier, None, {"a.dfy": "lemma L(x: int)\n  ensures x > 0\n  {}"})

    (finding,) = result.findings
    assert (finding.line, finding.column, finding.related[0].line) == (3, 2, 2)
    assert [[place.line for place in places] for places in shown] == [[3, 2]]


@pytest.mark.dafny4
async def test_a_report_is_the_same_with_an_empty_cache_and_a_warm_one(fresh_verifier):
    text = """
        function F(x: int): int { x + 1 }
        lemma Old(x: int) ensures x > 0 {}
        lemma Touched(x: int) ensures F(x) > 0 {}
        lemma Broken(x: int) ensures F(x) == x + 1 {}
        lemma Fine(x: int) ensures F(x) > x {}
    """

    async def report(remark):
        base = {"a.dfy": f"{text}// {remark}"}
        return await check(fresh_verifier, base, {"a.dfy": base["a.dfy"].replace("1 }", "2 }")})

    cold, warm = await report("Once."), await report("Again.")

    assert {("Old", "old error"), ("Touched", "error to accept"), ("Broken", "error")} <= set(
        summary(cold)
    )
    assert replace(warm, declarations=cold.declarations, queries=cold.queries) == cold
    assert (cold.queries.reused, warm.queries.reused) == (0, 1)


@pytest.mark.dafny4
async def test_a_library_project_keeps_its_options_when_a_proof_fails_or_is_asked_about(verifier):
    base = {
        "core/dfyconfig.toml": '[options]\nfunction-syntax = "3"',
        "core/c.dfy": """
            module Core {
              function method Half(n: nat): nat { n / 2 }
              lemma Wrong(n: nat) ensures Half(n) < n {}
            }""",
        "app/dfyconfig.toml": '[options]\nlibrary = ["../core/dfyconfig.toml"]',
        "app/a.dfy": "module App { import Core lemma Old(n: nat) ensures Core.Half(n) > 0 {} }",
    }
    user = "module User { import Core lemma New() ensures Core.Half(2) < 2 { Core.Wrong(2); } }"

    result = await check(verifier, base, {"app/b.dfy": user})

    assert summary(result) == [("App.Old", "old error"), ("User.New", "assumption to accept")]


@pytest.mark.dafny4
async def test_an_error_in_a_default_export_set_has_the_name_of_its_module(verifier):
    base = "module Core {\n  const one := 1\n}\n"
    head = base.replace("{\n", "{\n  export reveals one, two\n")

    assert summary(await check(verifier, {"a.dfy": base}, {"a.dfy": head})) == [("Core", "error")]


@pytest.mark.dafny4
async def test_the_commands_repeat_a_new_warning_and_leave_out_debt(verifier, tmp_path):
    base = {
        CONFIG_PATH: "[dafny.options]\nallow-warnings = false\n",
        "debt.dfy": "lemma Wrong() ensures false {}\n",
        "new.dfy": "method M(x: int) { print x; }\n",
    }
    edits = {
        "debt.dfy": base["debt.dfy"] + "const c := 1\n",
        "new.dfy": "method M(x: int) { assume x > 0; print x; }\n",
    }

    result = await check(verifier, base, edits)

    assert result.commands == ("dafny verify ./new.dfy",)
    write_tree(tmp_path, edits)
    assert "warnings were found" in repeat(result.commands[0], tmp_path)
