"""Which solver runs, and with which arguments, as programs that only record them show."""

from dataclasses import replace

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.output import DafnyBroke
from lemmabot.dafny.run.process import run_process
from lemmabot.dafny.run.result import ProofOutcome
from lemmabot.dafny.run.sandbox import SandboxSettings
from lemmabot.dafny.run.toolchain import Installations
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from tests.support.dafny import program_of

EMPTY_RUN = "echo 'Dafny program verifier finished with 0 verified, 0 errors'"


def script(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)
    return str(path)


def release(folder, version, solvers=("4.12.1",), chosen="4.12.1", ending=EMPTY_RUN):
    """Lay a release out as its archive does. It writes its arguments to `arguments`."""
    for solver in solvers:
        script(folder / f"z3/bin/z3-{solver}", f"echo Z3 version {solver} - 64 bit")
    return script(
        folder / "dafny",
        f'case "$*" in --version) echo {version}; exit ;;',
        f"  *-trace) echo '[TRACE] Using prover: {folder}/z3/bin/z3-{chosen}'; exit ;; esac",
        f'echo "$*" >{folder}/arguments',
        ending,
    )


def verifier_for(*programs, **settings):
    installations = Installations(programs, sandbox=SandboxSettings("off"), **settings)
    return Verifier(installations, MemoryCache())


@pytest.mark.parametrize(
    ("shipped", "chosen"),
    [(["4.8.5", "4.12.1"], "4.12.1"), (["4.12.1", "4.16.0"], "4.16.0"), (["4.16.0"], "4.16.0")],
)
async def test_the_solver_is_the_one_that_dafny_would_choose(tmp_path, shipped, chosen):
    verifier = verifier_for(release(tmp_path, "4.11.1", shipped, chosen))

    assert str(await verifier.toolchain()) == f"Dafny 4.11.1, Z3 {chosen}"


async def test_the_operator_may_name_another_solver(tmp_path):
    dafny, other = release(tmp_path, "4.11.0"), script(tmp_path / "mine", "echo Z3 version 4.16.0")

    assert (await verifier_for(dafny, solver=other).toolchain()).solver == other
    with pytest.raises(LemmabotError, match="solver gone was not found"):
        await verifier_for(dafny, solver="gone").toolchain()
    with pytest.raises(LemmabotError, match="is not Z3"):
        await verifier_for(dafny, solver=script(tmp_path / "mute")).toolchain()


async def test_another_dafny_serves_whatever_the_project_pins(tmp_path):
    old, new = release(tmp_path / "old", "4.9.1"), release(tmp_path / "new", "4.11.0")
    pinned = replace(program_of(""), version="4.9")

    by_version = await verifier_for(old, new).using(dafny="4.11").toolchain(pinned)
    by_path = await verifier_for(old).using(dafny=new).toolchain(pinned)

    assert by_version.executable == by_path.executable == new


async def test_one_nightly_build_does_not_get_the_results_of_another(tmp_path):
    verifier = verifier_for(release(tmp_path / "a", "4.11.1+aaaa"))
    crashing = release(tmp_path / "b", "4.11.1+bbbb", ending="exit 134")

    assert (await verifier.run(program_of(""))).is_clean
    with pytest.raises(DafnyBroke):
        await verifier.using(dafny=crashing).run(program_of(""))


@pytest.mark.parametrize("version", ["4.0.0", "4.4.0", "4.5.0"])
async def test_a_projects_resource_limit_reaches_dafny_as_it_was_written(tmp_path, version):
    program = replace(program_of(""), options={"resource-limit": 5000})

    await verifier_for(release(tmp_path, version)).run(program)

    assert "--resource-limit=5000" in (tmp_path / "arguments").read_text().split()


@pytest.mark.parametrize(
    ("version", "options", "flags"),
    [
        ("4.0.0", {}, []),
        ("4.9.1", {}, []),
        ("4.9.1", {"verification-time-limit": 30}, ["--verification-time-limit=30"]),
        ("4.11.0", {}, []),
        ("4.11.0", {"verification-time-limit": 0}, ["--verification-time-limit=0"]),
    ],
)
async def test_a_proof_gets_dafnys_own_time_limit_or_the_projects(
    tmp_path, version, options, flags
):
    await verifier_for(release(tmp_path, version)).run(replace(program_of(""), options=options))

    arguments = (tmp_path / "arguments").read_text().split()
    assert [word for word in arguments if "time-limit" in word] == flags


@pytest.mark.parametrize(
    ("version", "is_proved"), [("4.2.0", False), ("4.9.0", False), ("4.9.1", True)]
)
async def test_before_4_9_1_an_only_mark_in_an_included_file_voids_a_passed_row(
    tmp_path, version, is_proved
):
    """Those releases log `Passed` for a member whose checks the mark turned into assumptions."""
    texts = {
        "main.dfy": 'include "lib.dfy"\nmethod Invert(x: int) returns (r: int) { r := 1 / x; }',
        "lib.dfy": "lemma {:only} Small() {}",
    }
    program = Program("main.dfy", {p: SourceFile.from_text(p, t) for p, t in texts.items()})
    passing = (
        "printf '%s\\n' TestResult.DisplayName,TestResult.Outcome,TestResult.ResourceCount "
        "'Invert (correctness),Passed,100' >lemmabot.out; "
        "echo 'Dafny program verifier finished with 1 verified, 0 errors'"
    )

    run = await verifier_for(release(tmp_path, version, ending=passing)).run(program)

    assert (run.outcome(program.get("Invert")) is ProofOutcome.PROVED) == is_proved


@pytest.mark.parametrize(
    ("version", "flag"),
    [("4.0.0", "-randomSeed:7"), ("4.11.0", "--solver-option=O:smt.random_seed=7")],
)
async def test_a_seed_goes_through_boogie_only_where_there_are_no_libraries(
    tmp_path, version, flag
):
    await verifier_for(release(tmp_path, version)).using(seed=7).run(program_of(""))

    arguments = (tmp_path / "arguments").read_text().split()
    assert (flag in arguments, "--boogie" in arguments) == (True, version == "4.0.0")


@pytest.mark.dafny4
async def test_a_seed_reaches_the_solver_beside_a_compiled_library(verifier, tmp_path):
    """Dafny checks the options of `Std` in the same way, and takes ten times as long to load it."""
    dafny = await verifier.toolchain()
    (tmp_path / "lib.dfy").write_text("module Lib { function Same(s: seq<int>): seq<int> { s } }")
    build = [dafny.executable, "build", "--target=lib", f"--solver-path={dafny.solver}", "lib.dfy"]
    await run_process(build, folder=tmp_path, environment=dafny.environment, seconds=300)
    program = replace(
        program_of("lemma L(s: seq<int>) ensures Lib.Same(s + []) == s {}"),
        libraries={"lib.doo": (tmp_path / "lib.doo").read_bytes()},
    )

    first, second = [await verifier.using(seed=seed).run(program) for seed in (1, 2)]

    assert (first.is_clean, second.is_clean) == (True, True)
    assert first.rows["L"].queries != second.rows["L"].queries


@pytest.mark.parametrize(
    ("version", "cost", "outcome"),
    [
        ("4.4.0", 5_000_100, ProofOutcome.UNDECIDED),
        ("4.4.0", 4_000_000, ProofOutcome.FAILED),
        ("4.5.0", 5_000_100, ProofOutcome.FAILED),
    ],
)
async def test_before_4_5_an_error_at_the_resource_limit_refutes_nothing(
    tmp_path, version, cost, outcome
):
    program = replace(program_of("lemma L() { assert 1 < 2; }"), options={"resource-limit": 5000})
    failing = (
        "printf '%s\\n' TestResult.DisplayName,TestResult.Outcome,TestResult.ResourceCount "
        f"'L (correctness),Failed,{cost}' >lemmabot.out; "
        "echo 'main.dfy(1,12): Error: assertion might not hold'; "
        "echo 'Dafny program verifier finished with 0 verified, 1 error'; exit 4"
    )

    run = await verifier_for(release(tmp_path, version, ending=failing)).run(program)

    assert run.outcome(program.find("L")) is outcome


async def test_a_nightly_build_is_pinned_by_its_commit(tmp_path):
    builds = [release(tmp_path / name, f"4.11.1+{name * 10}") for name in ("abcd", "beef")]
    pinned = replace(program_of(""), version="nightly-2026-05-22-beefbee")

    assert (await verifier_for(*builds).toolchain(pinned)).executable == builds[1]
