"""Run Dafny 2.3: write its arguments, and read its trace.

Only the trace shows the proofs on which the solver gave up. The summary and exit status do not.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.dafny.project.options import flags
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.output import (
    SIDE_FILE,
    SUMMARY,
    DafnyBroke,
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
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.outline import string_value
from lemmabot.results import QueryCounts

# 2.3 charges every proof for its whole prelude, and its encoding costs more throughout.
_PRELUDE_RESOURCES = 500_000
_RESOURCE_FACTOR = 2
_ADVICE = "This is Dafny 2.3; for Dafny 4 code, run `lemmabot install-dafny`"

_STARTED = re.compile(r"Verifying (\w+)\$\$(\S+) \.\.\.")
_ENDED = re.compile(r"  \[([\d.]+) s, \d+ proof obligations?\]  (.*)")
_ESCAPES = {"_": "_", "k": "'", "q": "?", "h": ""}
_MODEL_VALUE = re.compile(
    r"^(\w+)#0(?:@@\d+)? -> (true|false|[\d.]+|\(- [\d.]+\))\r?$", re.MULTILINE
)


@dataclass(frozen=True)
class _Procedure:
    phase: str
    name: str
    seconds: float
    result: str
    lines: list[str]


def arguments(toolchain: Toolchain, program: Program, request: RunRequest) -> list[str]:
    argv = ["/compile:0", *flags(program.options, toolchain.version)]
    if request.resolve_only:
        argv.append("/noVerify")
    elif request.resource_limit:
        argv.append(f"/rlimit:{_PRELUDE_RESOURCES + _RESOURCE_FACTOR * request.resource_limit}")
    if request.every_error:
        argv.append("/errorLimit:100")
    if request.seed:
        argv.append(f"/z3opt:smt.random_seed={request.seed}")
    if request.time_limit:
        argv.append(f"/timeLimit:{request.time_limit}")
    return [*argv, *(f"./{path}" for path in program.inputs)]


def reporting_arguments(toolchain: Toolchain, request: RunRequest) -> list[str]:
    argv = ["/nologo", "/trace", "/errorTrace:0"]
    return [*argv, f"/mv:{SIDE_FILE}"] if request.counterexamples else argv


def read(transcript: Transcript, program: Program, request: RunRequest) -> Run:
    """Read what Dafny printed. Raises DafnyBroke if the trace and the summary disagree."""
    lines = output_lines(transcript.output.rstrip())
    preamble, procedures = _split(lines)
    diagnostics = _diagnostics(preamble, program, transcript)
    summary = SUMMARY.fullmatch(lines[-1])
    rejected = any(found.severity is Severity.ERROR for found in diagnostics)
    if rejected and transcript.status == 2 and not procedures:
        if "parse error" in transcript.output:
            diagnostics = [replace(d, message=f"{d.message}. {_ADVICE}") for d in diagnostics]
        return Run(RunStatus.REJECTED, tuple(diagnostics))
    rows: dict[str, list[Row]] = defaultdict(list)
    names, timed_out = _qualified_names(program), transcript.status is None
    for procedure in procedures:
        found = _diagnostics(procedure.lines, program, transcript)
        # With Debian's solver, a time-out is reported as an ordinary error.
        late = procedure.result == "timed out" or 0 < request.time_limit <= procedure.seconds
        outcome = _outcome(procedure, found, late)
        timed_out |= late and outcome is not ProofOutcome.PROVED
        for name in names.get(procedure.name, [procedure.name]):
            rows[name].append(Row(outcome, outcome if procedure.phase == "Impl" else None))
            if outcome is ProofOutcome.UNDECIDED:
                found = [_gave_up(program.get(name), name, found, program, late)]
        diagnostics += found
    if transcript.status is not None and not _agrees(summary, procedures, transcript.status):
        raise DafnyBroke.saying(transcript.output, transcript.status)
    return Run(
        RunStatus.STOPPED if transcript.status is None else RunStatus.FINISHED,
        tuple(dict.fromkeys(_with_counterexamples(diagnostics, transcript.side_file, program))),
        {name: merge(parts) for name, parts in rows.items()},
        queries=QueryCounts(solved=len(procedures)),
        timed_out=timed_out,
    )


def _agrees(summary: re.Match[str] | None, procedures: Sequence[_Procedure], status: int) -> bool:
    """Return whether the summary matches the trace, whose lines an `{:error}` can imitate."""
    verified = sum(procedure.result == "verified" for procedure in procedures)
    if summary is None or int(summary[1]) != verified:
        return False
    return status == 0 or (status == 4 and verified < len(procedures))


def _split(lines: Sequence[str]) -> tuple[list[str], list[_Procedure]]:
    preamble: list[str] = []
    procedures: list[_Procedure] = []
    started = None
    for line in lines:
        if opening := _STARTED.fullmatch(line):
            started = opening
        elif started and (ended := _ENDED.fullmatch(line)):
            name = _unescape(started[2])
            procedures.append(_Procedure(started[1], name, float(ended[1]), ended[2], []))
            started = None
        else:
            (procedures[-1].lines if procedures else preamble).append(line)
    return preamble, procedures


def _diagnostics(lines: list[str], program: Program, transcript: Transcript) -> list[Diagnostic]:
    unindented = (line for line in lines if not line.startswith(" "))
    return read_diagnostics(unindented, program, transcript.folder, "utf-8")


def _outcome(procedure: _Procedure, found: Sequence[Diagnostic], late: bool) -> ProofOutcome:
    if procedure.result == "verified":
        return ProofOutcome.PROVED
    located = any(diagnostic.severity is Severity.ERROR for diagnostic in found)
    refuted = procedure.result in ("error", "errors") and located and not late
    return ProofOutcome.FAILED if refuted else ProofOutcome.UNDECIDED


def _gave_up(
    declaration: Declaration | None,
    name: str,
    found: Sequence[Diagnostic],
    program: Program,
    late: bool,
) -> Diagnostic:
    message = (
        f"Verification of '{name}' timed out" if late else f"Verification out of resource ({name})"
    )
    if declaration is None:
        file, line = (found[0].file, found[0].line) if found else (program.path, 1)
        return Diagnostic(file, line, 0, message, Severity.GAVE_UP)
    return Diagnostic.at(declaration.source, declaration.name_span.start, message, Severity.GAVE_UP)


def _unescape(mangled: str) -> str:
    """Return the name behind a mangled one: `_3_My__Shop.__default.L_k` is `My_Shop.L'`.

    The trace names only the innermost module.
    """
    module, *rest = mangled.split(".")
    module = "" if module == "_module" else re.sub(r"^_\d+_", "", module)
    parts = (re.sub(r"_([_kqh])", lambda m: _ESCAPES[m[1]], part) for part in (module, *rest))
    return ".".join(part for part in parts if part not in ("", "_default"))


def _qualified_names(program: Program) -> dict[str, list[str]]:
    """Return the declarations behind each name of the trace. They share the worst result."""
    names: dict[str, list[str]] = defaultdict(list)
    for declaration in program.declarations:
        if declaration.kind.is_callable or declaration.kind.is_type or declaration.kind == "const":
            path = [declaration]
            while path[0].parent and path[0].kind is not DeclarationKind.MODULE:
                path.insert(0, path[0].parent)
            plain = ".".join(d.name.rpartition(".")[2] for d in path)
            for spelling in {plain, ".".join(map(_compiled_name, path))}:
                names[spelling].append(declaration.qualified_name)
    return names


def _compiled_name(declaration: Declaration) -> str:
    extern = declaration.attribute("extern")
    if extern and extern.arguments.startswith('"'):
        return string_value(extern.arguments.rpartition(",")[2].strip())
    return declaration.name.rpartition(".")[2]


def _with_counterexamples(
    diagnostics: Sequence[Diagnostic], models: str, program: Program
) -> Iterator[Diagnostic]:
    """Give each error its model. The models are in order and unnamed, so the counts must match."""
    errors = [found for found in diagnostics if found.severity is Severity.ERROR]
    texts = models.split("*** MODEL")[1:]
    by_error = dict(zip(errors, texts, strict=True)) if len(errors) == len(texts) else {}
    for found in diagnostics:
        values = dict(_MODEL_VALUE.findall(by_error.get(found, "")))
        inputs = [
            f"{parameter.name} == {values[parameter.name].strip('()').replace(' ', '')}"
            for declaration in (program.declarations if values else ())
            if lies_in(found, declaration)
            for parameter in declaration.parameters
            if parameter.name in values
        ]
        yield replace(found, counterexample=" && ".join(inputs))
