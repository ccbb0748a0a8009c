"""Run Dafny 4.0 to 4.11: write its arguments, and read its messages and its CSV log."""

import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from lemmabot.dafny.project.options import flags
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.output import (
    REJECTION,
    SIDE_FILE,
    SUMMARY,
    DafnyBroke,
    Query,
    RunRequest,
    Transcript,
    merge,
    output_lines,
    read_diagnostics,
)
from lemmabot.dafny.run.result import (
    Diagnostic,
    ProofOutcome,
    Row,
    Run,
    RunStatus,
    Severity,
    lies_in,
)
from lemmabot.dafny.run.toolchain import Toolchain

_ROW_NAME = re.compile(r"(.*?)#? \((.*?)\)")
_FILTER_SINCE, _COUNTEREXAMPLES_SINCE = (4, 6), (4, 7)
_SOLVER_OPTIONS_SINCE, _PROOF_ADVICE_SINCE = (4, 1), (4, 10)
_UNUSED = re.compile(r"Info: Consider hiding .* unused by the proof:")
_UNKNOWN_TO_RESOLVE = (
    *("--default-function-opacity", "--disable-nonlinear-arithmetic", "--isolate-assertions"),
    *("--manual-lemma-induction", "--manual-triggers", "--relax-definite-assignment"),
    *("--warn-contradictory-assumptions", "--warn-redundant-assumptions"),
    "--enforce-determinism",  # only later releases take it there
)

_LOST_SOLVER = re.compile(
    r"(?:Internal error occurred|Verification encountered solver).*(?:[Pp]ipe|[Dd]ied|no response)"
)
_MOST_NAMES = 1000
# These put line numbers into the queries.
_UNSTABLE_QUERIES = ("--warn-contradictory-assumptions=true", "--warn-redundant-assumptions=true")

EXACT_FILTER_SINCE = (4, 10)
"""From it on, one lemma's body is known to have no bearing on other declarations' queries."""
DEFAULT_TIME_LIMIT_SINCE = (4, 9, 2)
JSON_LOG_SINCE = (4, 6)
LIBRARY_PROJECTS_SINCE = (4, 7)
PLAIN_UNITS_SINCE = (4, 5)
"""Before it, a resource limit counted thousands and ran out silently, and warnings were allowed."""


def arguments(toolchain: Toolchain, program: Program, request: RunRequest) -> list[str]:
    """Return the arguments that decide the verdict. A person can repeat the run with these."""
    newer = toolchain.version >= PLAIN_UNITS_SINCE
    # An argument that starts with @ would be read as a file of more arguments.
    argv = ["resolve" if request.resolve_only else "verify", *(f"./{p}" for p in program.inputs)]
    argv += flags(program.options, toolchain.version)
    argv += (f"--library=./{path}" for path in program.libraries)
    if program.library_projects and toolchain.version >= LIBRARY_PROJECTS_SINCE:
        argv += (f"--library=./{library.path}" for library in program.library_projects)
        argv += [] if request.resolve_only else ["--dont-verify-dependencies"]
    if newer:  # lemmabot judges warnings itself
        argv.append("--allow-warnings")
    if request.resolve_only:
        return [word for word in argv if not word.startswith(_UNKNOWN_TO_RESOLVE)]
    if limit := request.resource_limit:
        argv.append(f"--resource-limit={limit if newer else max(limit // 1000, 1)}")
    default = RunRequest.time_limit if toolchain.version >= DEFAULT_TIME_LIMIT_SINCE else 0
    if request.time_limit != default:
        argv.append(f"--verification-time-limit={request.time_limit}")
    if request.by_assertion:
        argv.append("--isolate-assertions")
    if request.every_error and newer:
        argv.append("--error-limit=0")
    if request.seed and toolchain.version >= _SOLVER_OPTIONS_SINCE:
        argv += (f"--solver-option=O:{part}.random_seed={request.seed}" for part in ("smt", "sat"))
    elif request.seed:  # later releases refuse `--boogie` beside a library, and 4.0 has none
        argv += ["--boogie", f"-randomSeed:{request.seed}"]
    if request.symbol_filter and toolchain.version >= _FILTER_SINCE:
        argv.append(f"--filter-symbol={request.symbol_filter}")
    return argv


def reporting_arguments(toolchain: Toolchain, request: RunRequest) -> list[str]:
    """Return the arguments for the log and the messages, and those that spare unwanted proofs."""
    argv = ["--show-snippets=false"]
    if request.resolve_only:
        return argv
    argv.append(f"--log-format={'json' if request.by_assertion else 'csv'};LogFileName={SIDE_FILE}")
    if toolchain.version >= EXACT_FILTER_SINCE and len(request.names) <= _MOST_NAMES:
        # Unlike --filter-symbol, Boogie takes many patterns. It would read a prime as a quote.
        patterns = (name.replace("'", "*") for name in request.names)
        argv += (word for pattern in patterns for word in ("--boogie", f"-proc:{pattern}*"))
        spared = [name for name in request.skipped[:_MOST_NAMES] if "'" not in name]
        argv += (word for name in spared for word in ("--boogie", f"-noProc:{name}*"))
    if request.unused_functions and toolchain.version >= _PROOF_ADVICE_SINCE:
        argv += ["--suggest-proof-refactoring", "--show-hints"]
    if request.counterexamples and toolchain.version >= _COUNTEREXAMPLES_SINCE:
        argv.append("--extract-counterexample")
    return argv


def read(transcript: Transcript, program: Program, request: RunRequest) -> Run:
    """Read what Dafny printed and logged. Raises DafnyBroke if it crashed, or the two disagree."""
    lines = output_lines(transcript.output)
    diagnostics = tuple(read_diagnostics(lines, program, transcript.folder, "utf-16-le"))
    if transcript.status is None:
        return Run(RunStatus.STOPPED, diagnostics, timed_out=True)
    has_errors = any(found.severity is not Severity.WARNING for found in diagnostics)
    broke = DafnyBroke.saying(transcript.output, transcript.status)
    if any(line.startswith("CLI: Error") for line in lines):
        raise broke
    if lost := next((found for found in diagnostics if _LOST_SOLVER.match(found.message)), None):
        raise DafnyBroke.saying(lost.message[:100], transcript.status)
    if has_errors and any(REJECTION.match(line) for line in lines):
        return Run(RunStatus.REJECTED, diagnostics)
    if request.resolve_only and transcript.status == 0:
        return Run(RunStatus.FINISHED, diagnostics)
    summary = next((found for line in reversed(lines) if (found := SUMMARY.fullmatch(line))), None)
    if summary is None and has_errors and transcript.status in (1, 2):
        return Run(RunStatus.REJECTED, diagnostics)
    if summary is None or transcript.status not in (0, 2, 4):
        raise broke
    if request.hides_exhaustion and request.resource_limit:
        diagnostics = _with_exhaustion(diagnostics, transcript, program, request.resource_limit)
    if request.by_assertion:
        rows = _read_assertions(transcript, program)
    else:
        rows = _read_log(transcript, program, diagnostics)
    timed_out = "time out" in summary[3]
    run = Run(RunStatus.FINISHED, diagnostics, rows, queries=transcript.counts, timed_out=timed_out)
    trouble = transcript.status == 4 or int(summary[2]) > 0 or bool(summary[3].strip())
    if (trouble and run.is_clean) or (int(summary[1]) > 0 and not rows):
        raise broke  # the log and the summary disagree, so neither is evidence
    advice = (_UNUSED.sub("Warning:", line) for line in lines if _UNUSED.search(line))
    unused = read_diagnostics(advice, program, transcript.folder, "utf-16-le")
    return replace(run, unused_functions=tuple(unused))


def _with_exhaustion(
    diagnostics: Sequence[Diagnostic], transcript: Transcript, program: Program, limit: int
) -> tuple[Diagnostic, ...]:
    """Restate the errors of each proof that used up the limit: they refute nothing."""
    rows = _read_log(transcript, program, diagnostics)
    spent = [program.get(name) for name, row in rows.items() if row.resources >= limit]
    return tuple(
        replace(each, severity=Severity.GAVE_UP, message=f"Out of resources: {each.message}")
        if each.severity is Severity.ERROR and any(d and lies_in(each, d) for d in spent)
        else each
        for each in diagnostics
    )


def _read_log(
    transcript: Transcript, program: Program, diagnostics: Sequence[Diagnostic]
) -> dict[str, Row]:
    records = list(csv.DictReader(transcript.side_file.splitlines()))
    counts = [record.get("TestResult.ResourceCount") or "" for record in records]
    numbers = [int(count) if count.isdigit() else 0 for count in counts]
    # A proof that Dafny cut off is logged with the count of the one before it.
    shared = {number for number, times in Counter(numbers).items() if times > 1}
    is_stable = set(flags(program.options, (5,))).isdisjoint(_UNSTABLE_QUERIES)
    rows: dict[str, list[Row]] = defaultdict(list)
    for record, number in zip(records, numbers, strict=True):
        if display := _ROW_NAME.match(record.get("TestResult.DisplayName") or ""):
            name, phase = display.groups()
            passed = record.get("TestResult.Outcome") == "Passed"
            outcome = ProofOutcome.PROVED if passed else _how_it_failed(name, program, diagnostics)
            query = _query(transcript, number)
            is_known = is_stable and query.digest and number not in shared
            row = Row(
                outcome,
                outcome if phase == "correctness" else None,
                query.resources,
                queries=(query.digest,) if is_known else (),
                is_reused=query.is_reused,
            )
            rows[name].append(row)
    return {name: merge(parts) for name, parts in rows.items()}


def _query(transcript: Transcript, resource_count: int) -> Query:
    return transcript.queries.get(resource_count) or Query("", resource_count, is_reused=False)


def _read_assertions(transcript: Transcript, program: Program) -> dict[str, Row]:
    def line_in_own_file(name: str, assertion: Mapping[str, Any]) -> int:
        """Return its line, or 0 for an inherited postcondition in another file."""
        owner, file = program.get(name), PurePath(assertion["filename"]).name
        return int(assertion["line"]) if owner and PurePath(owner.file).name == file else 0

    batches: dict[str, list[tuple[int, int, bool]]] = defaultdict(list)
    for result in json.loads(transcript.side_file or "{}").get("verificationResults", ()):
        if display := _ROW_NAME.match(result["name"]):
            batches[display[1]] += (
                (
                    _query(transcript, batch["resourceCount"]).resources,
                    line_in_own_file(display[1], assertion),
                    batch["outcome"] == "Valid",
                )
                for batch in result["vcResults"]
                for assertion in batch["assertions"][:1]
            )
    return {
        name: Row(
            ProofOutcome.PROVED if all(valid for *_, valid in found) else ProofOutcome.FAILED,
            None,
            sum(cost for cost, *_ in found),
            max(found, default=(0, 0))[1],
        )
        for name, found in batches.items()
    }


def _how_it_failed(name: str, program: Program, diagnostics: Sequence[Diagnostic]) -> ProofOutcome:
    """Tell a wrong proof from a solver that gave up, by the text. The log says only "Failed"."""
    declaration = program.get(name)
    inside = [found for found in diagnostics if declaration and lies_in(found, declaration)]
    if any(found.severity is Severity.ERROR for found in inside):
        return ProofOutcome.FAILED
    gave_up = any(
        found.severity is Severity.GAVE_UP
        and (found in inside or f"({name})" in found.message or f"'{name}'" in found.message)
        for found in diagnostics
    )
    return ProofOutcome.UNDECIDED if gave_up else ProofOutcome.FAILED
