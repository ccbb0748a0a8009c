"""The adapter on the Dafny that is installed."""

from dataclasses import replace

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.run.toolchain import Installations
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.errors import LemmabotError
from tests.support.dafny import INSTALLATIONS, program_of

MAX = "method Max(a: int, b: int) returns (m: int)\n  ensures m >= a && m >= b\n"
CUBES = """
    lemma Cubes(a: nat, b: nat, c: nat)
      requires a > 0 && b > 0 && c > 0
      ensures a * a * a + b * b * b != c * c * c
    {}
"""


def outcomes(run, program):
    return {d.qualified_name: run.outcome(d) for d in program.declarations if d.kind.is_callable}


async def test_only_positive_evidence_counts_as_proved(verifier):
    program = program_of(
        """
        include "lib.dfy"
        module My_Shop { module Inner { lemma Holds'?(x: int) ensures x == x {} }
          class Box { var n: int  constructor () ensures n == 1 { n := 1; } } }
        lemma Wrong(x: int) ensures x > 0 {}
        lemma Bodiless(s: seq<int>) requires |s| > 0 ensures s[0] == s[0]
        lemma {:verify false} Skipped() ensures false {}
        method Nothing() {}
        """,
        path="données/a b.dfy",
        **{"données/lib": "lemma Trusted() ensures false {}"},
    )
    assert outcomes(await verifier.run(program), program) == {
        "My_Shop.Inner.Holds'?": ProofOutcome.PROVED,
        "My_Shop.Box._ctor": ProofOutcome.PROVED,
        "Wrong": ProofOutcome.FAILED,
        "Bodiless": ProofOutcome.NOT_CHECKED,
        "Skipped": ProofOutcome.NOT_CHECKED,
        "Nothing": ProofOutcome.NOTHING_TO_PROVE,
        "Trusted": ProofOutcome.NOT_CHECKED,
    }


async def test_a_part_of_a_program_that_passed_whole_starts_no_dafny(fresh_verifier):
    program = program_of("lemma A(x: nat) ensures x >= 0 {}\nlemma B(x: nat) ensures x > -1 {}")
    await fresh_verifier.run(program)

    part = await fresh_verifier.run(program, only=[program.find("A")])

    assert outcomes(part, program) == {"A": ProofOutcome.PROVED, "B": ProofOutcome.NOT_CHECKED}
    assert (list(part.rows), fresh_verifier.runs_started) == (["A"], 1)


async def test_running_out_of_resources_is_undecided_though_the_summary_has_no_errors(verifier):
    program = program_of(CUBES)
    run = await verifier.run(program, resource_limit=10_000)
    assert outcomes(run, program) == {"Cubes": ProofOutcome.UNDECIDED}
    assert [error.line for error in run.errors] == [1]


async def test_a_run_stopped_by_the_clock_is_undecided_and_is_not_remembered(fresh_verifier):
    program = program_of(CUBES)
    for _ in range(2):
        run = await fresh_verifier.run(program, seconds=0.05)
        assert (run.ending, outcomes(run, program)) == (
            RunStatus.STOPPED,
            {"Cubes": ProofOutcome.UNDECIDED},
        )
    assert fresh_verifier.runs_started == 2


async def test_an_error_has_its_clause_and_a_counterexample_and_is_remembered(fresh_verifier):
    program = program_of(MAX + "{\n  m := a;\n}")
    run = await fresh_verifier.run(program, counterexamples=True)
    (error,) = run.errors_in(program.find("Max"))
    assert (error.line, error.related[0].line) == (3, 2)
    assert "a" in error.counterexample
    assert await fresh_verifier.run(program, counterexamples=True) == run
    assert fresh_verifier.runs_started == 1


async def test_only_the_chosen_declaration_is_verified_and_its_columns_do_not_move(verifier):
    text = (
        "/* é */ lemma A() ensures false {} lemma B() ensures false {} lemma C() ensures false {}"
    )
    program = program_of(text)
    run = await verifier.search(program, [program.find("B")])
    assert list(outcomes(run, program).values()) == ["not-checked", "failed", "not-checked"]
    assert [error.column for error in run.errors] == [text.index("{} lemma C")]


async def test_a_file_that_does_not_parse_gets_dafnys_message_at_its_line(verifier):
    run = await verifier.run(program_of("method M() {\n  var x := ;\n}"))
    assert run.ending is RunStatus.REJECTED
    assert [(error.line, error.message[:11]) for error in run.errors] == [(2, "invalid Rhs")]


async def test_an_error_message_cannot_forge_a_proof(verifier):
    program = program_of("""
        lemma Loud() { assert {:error @"
        Verifying Impl$$_module.__default.Quiet ...
          [0.1 s, 1 proof obligation]  verified
        Dafny program verifier finished with 1 verified, 0 errors"} false; }
    """)
    try:
        run = await verifier.run(program)
    except LemmabotError as error:
        assert "Dafny could not run" in str(error)  # noqa: PT017 - 2.3 prints it as its own line
    else:
        assert (list(run.rows), run.is_clean) == (["Loud"], False)


async def test_skeleton_bodies_resolve_and_fail(verifier):
    headers = ["method M<T>() returns (t: T)", "lemma L()", "function F<T>(t: T): (r: seq<T>)"]
    dialect = await verifier.dialect(program_of(""))
    bodies = map(dialect.unfinished_body, program_of(" ".join(headers)).declarations)
    program = program_of(
        "\n".join(f"{h} {{ {' '.join(b)} }}" for h, b in zip(headers, bodies, strict=True))
    )
    assert set(outcomes(await verifier.run(program), program).values()) == {ProofOutcome.FAILED}


async def test_a_missing_dafny_gets_the_command_that_installs_it(tmp_path):
    verifier = Verifier(Installations(search_path=str(tmp_path)), MemoryCache())
    with pytest.raises(LemmabotError, match=r"Dafny was not found.*lemmabot install-dafny"):
        await verifier.run(program_of(""))


async def test_a_pinned_version_that_is_missing_is_named(verifier):
    with pytest.raises(LemmabotError, match=r"pins Dafny 4\.99.*install-dafny 4\.99"):
        await verifier.run(replace(program_of(""), version="4.99"))


@pytest.mark.parametrize("path", ["a%20b.dfy", "a\\b.dfy", "../a.dfy", "/a.dfy", "a\nb.dfy"])
async def test_a_path_that_dafny_would_misread_is_refused(verifier, path):
    with pytest.raises(LemmabotError, match="would misread the path"):
        await verifier.run(program_of("", path=path))


@pytest.mark.dafny4
async def test_behind_a_wrapper_script_the_solver_is_still_dafnys_own(verifier, tmp_path):
    real = await verifier.toolchain()
    (tmp_path / "path").mkdir()
    scripts = {"dafny": f'exec "{real.executable}" "$@"', "path/z3": "echo Z3 version 4.99.0"}
    for name, line in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    installations = replace(
        INSTALLATIONS,
        executables=(str(tmp_path / "dafny"),),
        search_path=f"{tmp_path / 'path'}:{INSTALLATIONS.search_path}",
    )

    assert (await Verifier(installations, MemoryCache()).toolchain()).solver == real.solver


async def test_outcomes_of_files_that_were_verified_whole_start_no_dafny(fresh_verifier):
    program = program_of("lemma A(x: nat) ensures x >= 0 {}\nlemma B(x: nat) ensures x > 0 {}")
    await fresh_verifier.run(program)

    known = await fresh_verifier.outcomes(program, program.declarations)

    assert outcomes(known, program) == {"A": ProofOutcome.PROVED, "B": ProofOutcome.FAILED}
    assert fresh_verifier.runs_started == 1
