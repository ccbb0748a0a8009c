"""The adapter against real output of Dafny 4.11, read directly and replayed by a program."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run import dafny4
from lemmabot.dafny.run.output import DafnyBroke, RunRequest, Transcript
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.run.sandbox import SandboxSettings
from lemmabot.dafny.run.toolchain import Installations, Toolchain
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.file import SourceFile
from tests.support.dafny import program_of

RECORDINGS = Path(__file__).parent / "recordings"
PROVED, FAILED, UNDECIDED = ProofOutcome.PROVED, ProofOutcome.FAILED, ProofOutcome.UNDECIDED
NOTHING, UNCHECKED = ProofOutcome.NOTHING_TO_PROVE, ProofOutcome.NOT_CHECKED

OUTCOMES = {
    "counterexample": {"Max": FAILED, "Second": FAILED},
    "errors": {"Postcondition": FAILED, "Reads": FAILED, "IllFormedContract": FAILED},
    "imitation": {"Loud": FAILED},
    "include-trusted": {"Anything": PROVED, "Facts.Wrong": UNCHECKED},
    "include-verified": {"Anything": PROVED, "Facts.Wrong": FAILED},
    "out-of-resource": {"Cubes": UNDECIDED, "Easy": PROVED},
    "timed-out": {"Cubes": UNDECIDED, "Easy": PROVED},
    "skeletons": dict.fromkeys(["Node._ctor", "Pick", "Largest", "Positive"], FAILED),
    "verified": {"Shop.Same": NOTHING, "Shop.Nothing": NOTHING}
    | dict.fromkeys(["Shop.Sum", "Shop.Next", "Shop.Trivial", "Shop.Split", "TopLevel"], PROVED)
    | dict.fromkeys(["Shop.Positive", "Shop.Box._ctor", "Shop.Box.Set_It'"], PROVED),
    "warnings": {"Unwritten": UNCHECKED, "Skipped": UNCHECKED, "NoTrigger": PROVED},
    "warnings-refused": {"Unwritten": UNCHECKED, "Skipped": UNCHECKED, "Assumes": PROVED},
}
REJECTIONS = {
    "include-missing": [(1, "file gone.dfy not found")],
    "parse-errors": [(2, "invalid UnaryExpression"), (6, "invalid Rhs")],
    "type-errors": [
        (2, "RHS (of type bool) not assignable to LHS (of type int)"),
        (6, "unresolved identifier: Missing"),
    ],
}


def recorded(name):
    folder = RECORDINGS / name
    paths = [path.relative_to(folder).as_posix() for path in folder.rglob("*.dfy")]
    program = Program("main.dfy", {p: SourceFile(p, (folder / p).read_bytes()) for p in paths})
    log = (folder / "log.csv").read_text() if (folder / "log.csv").exists() else ""
    status = int((folder / "exit").read_text())
    return program, Transcript(status, (folder / "stdout").read_text(), log, "/src")


def read(name, **changes):
    program, transcript = recorded(name)
    run = dafny4.read(replace(transcript, **changes), program, RunRequest())
    return program, replace(run, inputs=program.inputs)


def test_every_recording_has_an_expectation():
    assert {path.name for path in RECORDINGS.iterdir()} == {*OUTCOMES, *REJECTIONS, "no-solver"}


@pytest.mark.parametrize("name", OUTCOMES)
def test_each_declaration_gets_the_outcome_that_dafny_recorded(name):
    program, run = read(name)
    assert {n: run.outcome(program.get(n)) for n in OUTCOMES[name]} == OUTCOMES[name]
    assert run.timed_out == (name == "timed-out")


@pytest.mark.parametrize("name", REJECTIONS)
def test_a_rejected_file_has_errors_at_their_lines_and_nothing_proved(name):
    program, run = read(name)
    assert run.ending is RunStatus.REJECTED
    assert [(error.line, error.message) for error in run.errors] == REJECTIONS[name]
    assert not any(run.outcome(declaration).holds for declaration in program.declarations)


def test_a_missing_solver_is_a_breakdown_and_not_a_type_error():
    with pytest.raises(DafnyBroke, match="Z3 is not found"):
        read("no-solver")


def test_every_error_is_read_with_its_related_places():
    _, run = read("errors")
    assert len(run.errors) == 22
    (inside_a_predicate,) = [error for error in run.errors if error.line == 102]
    assert [(note.line, note.column) for note in inside_a_predicate.related] == [
        (101, 15),
        (98, 38),
    ]


def test_a_message_cannot_imitate_a_diagnostic_or_the_summary():
    _, run = read("imitation")
    assert [found.line for found in run.diagnostics] == [2]
    assert not run.is_clean


def test_a_counterexample_is_kept_apart_from_the_message():
    first = read("counterexample")[1].errors[0]
    assert first.message == "a postcondition could not be proved on this return path"
    assert first.counterexample == "0 == a && 0 == m && 1 == b"


@pytest.mark.parametrize(
    "damage",
    [{"status": 134}, {"status": 4}, {"side_file": ""}, {"output": "Unhandled exception.\n"}],
)
def test_a_run_whose_evidence_is_missing_or_disagrees_proves_nothing(damage):
    with pytest.raises(DafnyBroke):
        read("verified", **damage)


def test_a_killed_run_decides_nothing():
    program, run = read("verified", status=None)
    assert run.outcome(program.get("TopLevel")) is UNDECIDED


def test_a_postcondition_without_a_row_is_not_proved():
    _, transcript = recorded("verified")
    program, run = read("verified", side_file=transcript.side_file.replace("TopLevel", "Other"))
    assert run.outcome(program.get("TopLevel")) is UNCHECKED


def test_absolute_paths_and_utf16_columns_are_brought_home():
    program = program_of("/* 😀 */ lemma L() {", path="a (1)/b.dfy")
    output = "/src/a (1)/b.dfy[M](1,9): Error: x\n1 parse errors detected in b.dfy\n"
    (error,) = dafny4.read(Transcript(2, output, folder="/src"), program, RunRequest()).errors
    assert (error.file, error.column) == ("a (1)/b.dfy", 8)


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ((4, 0, 0), ["--resource-limit=200"]),
        ((4, 4, 0), ["--resource-limit=200"]),
        ((4, 6, 0), ["--allow-warnings", "--resource-limit=200000"]),
        ((4, 7, 0), ["--allow-warnings", "--resource-limit=200000", "--extract-counterexample"]),
    ],
)
def test_each_version_gets_only_options_that_it_knows(version, expected):
    toolchain, request = Toolchain("dafny", version), RunRequest(200_000, counterexamples=True)
    argv = dafny4.arguments(toolchain, program_of("", path="@a.dfy"), request)
    argv += dafny4.reporting_arguments(toolchain, request)
    common = [
        "verify",
        "./@a.dfy",
        "--show-snippets=false",
        "--verification-time-limit=30",
        "--log-format=csv;LogFileName=lemmabot.out",
    ]
    assert sorted(argv) == sorted(common + expected)


def test_resolving_passes_no_option_that_only_verifying_knows():
    options = {"function-syntax": "3", "isolate-assertions": True}
    program, request = replace(program_of(""), options=options), RunRequest(1, resolve_only=True)
    assert dafny4.arguments(Toolchain("dafny", (4, 11, 0)), program, request) == [
        *("resolve", "./main.dfy", "--function-syntax=3", "--allow-warnings")
    ]


async def test_the_verifier_sends_the_recorded_command_and_reads_its_answer(tmp_path):
    folder = RECORDINGS / "out-of-resource"
    command = shlex.split((folder / "command").read_text().replace("log.csv", "lemmabot.out"))
    replay = tmp_path / "dafny"
    replay.write_text(f"""#!{sys.executable}
import shutil, sys
if sys.argv[1:] == ["--version"]:
    sys.exit(print("4.11.0+fcb2042d6d043a2634f0854338c08feeaaaf4ae2"))
assert sorted(sys.argv[1:]) == {sorted(command[1:])!r}, sys.argv
shutil.copy({str(folder / "log.csv")!r}, "lemmabot.out")
print(open({str(folder / "stdout")!r}).read(), end="")
sys.exit(4)
""")
    replay.chmod(0o755)
    installations = Installations((str(replay),), str(tmp_path), sandbox=SandboxSettings("off"))
    program, _ = recorded("out-of-resource")
    run = await Verifier(installations, MemoryCache()).run(program, resource_limit=200_000)
    assert [run.outcome(d) for d in program.declarations] == [UNDECIDED, PROVED]
    assert run.toolchain == "Dafny 4.11.0"
    assert run.command == "dafny verify ./main.dfy --allow-warnings --resource-limit=200000"


def test_running_out_of_memory_is_named_with_the_setting():
    assert "Raise LEMMABOT_DAFNY_MEMORY_MB" in str(DafnyBroke.saying("Out of memory.\n", 134))


def test_a_solver_that_was_lost_is_no_failing_proof():
    said = "main.dfy(1,6): Error: Internal error occurred during verification: Broken pipe"
    summary = "Dafny program verifier finished with 0 verified, 1 error"

    with pytest.raises(DafnyBroke, match="Broken pipe"):
        dafny4.read(Transcript(4, f"{said}\n{summary}\n"), program_of(""), RunRequest())
