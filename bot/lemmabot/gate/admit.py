"""Decide whether a file, as it would be delivered, honestly proves its targets.

The text is compared with the person's and held to the rules; only then is Dafny asked. A target is
accepted on positive evidence for itself, its helpers and all that it relies on, when nothing else
in the file has broken.
"""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.assumptions import NOT_A_PROOF
from lemmabot.analysis.termination import unchecked_cycles
from lemmabot.analysis.trust import Reliance, always_assumed, escapes_around, reliance
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.backend import Backend
from lemmabot.dafny.run.result import Diagnostic, Run, RunStatus, Severity, lies_in
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.gate.answer import Admission, Answer, Refusal, Status
from lemmabot.gate.definite_assignment import unassigned_reads
from lemmabot.gate.extent import Extent
from lemmabot.gate.file_diff import compare_file, describe
from lemmabot.gate.header_diff import needs_repair
from lemmabot.gate.read_answer import unreadable
from lemmabot.gate.rules import refusals
from lemmabot.gate.splice import splice
from lemmabot.gate.vacuity import smoke_tested
from lemmabot.gate.verify import (
    Evidence,
    Limits,
    compiled_library_calls,
    failing,
    gather,
    holds,
    holds_in_isolation,
    owner,
    verify,
)

# A second opinion, from Dafny's own parser, on what the rules should have refused already.
_ALARMING = re.compile(r"has no body|body-?less|assume (?:statement|keyword)|\{:(?:only|verify)")
_NO_LIMITS, _WHOLE_FILE = Limits(), Extent()


@dataclass(frozen=True)
class _Case:
    """One target, as it stands in the new file."""

    target: Declaration
    helpers: tuple[Declaration, ...]
    """Those that it uses, and those that no target uses."""
    relies_on: Reliance
    background: Reliance
    """What the solver assumes without being asked."""
    is_repair: bool

    @property
    def new(self) -> tuple[Declaration, ...]:
        return (self.target, *self.helpers)

    @property
    def trusted(self) -> list[Declaration]:
        reached = (*self.relies_on.declarations, *self.background.declarations)
        return [
            declaration for declaration in dict.fromkeys(reached) if declaration not in self.new
        ]


async def admit(
    verifier: Verifier, program: Program, target: Declaration, answer: Answer
) -> Admission:
    """Splice in one answer and judge it. Raises LemmabotError only if Dafny could not run."""
    source = await asyncio.to_thread(splice, program, target, answer)
    return (await examine(verifier, program, source, [target]))[target.qualified_name]


async def examine(
    verifier: Verifier,
    program: Program,
    source: SourceFile,
    targets: Sequence[Declaration],
    limits: Limits = _NO_LIMITS,
    extent: Extent = _WHOLE_FILE,
    *,
    always_ask: bool = False,
) -> dict[str, Admission]:
    """Judge several answers in one file. The program and the targets are the person's.

    `always_ask` has Dafny run the smoke test even where nothing raises a suspicion.
    """
    backend = await verifier.backend(program)
    after = program.with_source(source)
    cases, refused = await asyncio.to_thread(_read, program, after, targets, backend)
    if refused:
        versions = {case.target.qualified_name: case.target for case in cases}
        return {
            (name := target.qualified_name): Admission(
                Status.REFUSED, after, versions.get(name, target), tuple(refused)
            )
            for target in targets
        }
    relied_on = [declaration for case in cases for declaration in case.trusted]
    answers = [case.new for case in cases]
    evidence = await gather(verifier, program, after, answers, relied_on, limits, extent)
    run = evidence.run
    passing = [case for case in cases if all(holds(run, new) for new in case.new)]
    broken = await _newly_broken(verifier, program, after, cases, evidence) if passing else ()
    admissions = {}
    for case in cases:
        errors = broken if case in passing else _own_errors(case, run)
        if not errors and case.is_repair and (old := program.get(case.target.qualified_name)):
            errors = await compiled_library_calls(verifier, after, old, case.target)
        if not errors and not backend.checks_definite_assignment:
            written = case.helpers if case.is_repair else case.new
            errors = await unassigned_reads(verifier, after, written, limits)
        waits_for = _unproved(after, case, evidence) if not errors else ()
        if waits_for and not set(waits_for) & set(case.relies_on.declarations):
            needed = [*case.new, *case.relies_on.declarations]
            if await holds_in_isolation(verifier, after, case.new, needed, limits):
                waits_for = ()
        found = _conclude(after, case, run, errors, waits_for)
        admissions[case.target.qualified_name] = replace(found, is_final=evidence.is_final)
    tested = {case.target.qualified_name: case.new for case in cases}
    return await smoke_tested(verifier, admissions, tested, always_ask=always_ask)


def _read(
    program: Program, after: Program, targets: Sequence[Declaration], backend: Backend
) -> tuple[list[_Case], list[Refusal]]:
    before, source = targets[0].source, after.files[targets[0].file]
    if refused := list(unreadable(before, source)):
        return [], refused
    comparison = compare_file(before, source, targets)
    versions = comparison.targets
    reliances = {version: reliance(after, [version]) for version in versions.values()}
    used = {d for found in reliances.values() for d in found.declarations}
    background = reliance(after, always_assumed(after, backend), inclusive=True)
    additions = [d for d in comparison.additions if d.kind is not DeclarationKind.IMPORT]
    if unused := [declaration for declaration in additions if declaration not in used]:
        reliances = {version: reliance(after, [version, *unused]) for version in reliances}
    cases = [
        _Case(
            version,
            tuple(d for d in additions if d in found.declarations or d in unused),
            found,
            background,
            needs_repair(target),
        )
        for (target, version), found in zip(versions.items(), reliances.values(), strict=True)
    ]
    if refused := refusals(program, comparison):
        return cases, refused
    for case, target in zip(cases, versions, strict=True):
        refused += (*_unprovable(case), *_new_cycles(program, after, target, case.target))
    return cases, refused


def _unprovable(case: _Case) -> Iterator[Refusal]:
    """Refuse a body that the person's own marks would keep Dafny from really checking."""
    for declaration in case.new:
        for escape in escapes_around(declaration):
            is_excuse = escape.mark == "axiom" and escape.declaration == declaration
            if escape.kind in NOT_A_PROOF or is_excuse:
                message = (
                    f"Nothing can be proved in {describe(declaration)}, since {escape.message}"
                )
                yield Refusal(f"{message}. Remove that first.", declaration.line)


def _new_cycles(
    before: Program, after: Program, target: Declaration, version: Declaration
) -> Iterator[Refusal]:
    """Refuse new recursion that Dafny does not check. A repair keeps the person's own."""
    cycles = list(unchecked_cycles(after, version))
    is_persons = cycles and needs_repair(target) and target.kind is DeclarationKind.METHOD
    known = list(unchecked_cycles(before, target)) if is_persons else []
    for cycle in cycles:
        if cycle not in known:
            message = f"The answer may make {describe(target)} call itself {cycle}."
            consequence = "Dafny does not check that this ends, so it would meet any contract."
            yield Refusal(f"{message} {consequence}", version.line)


def _own_errors(case: _Case, run: Run) -> tuple[Diagnostic, ...]:
    """Return at least one error that says why the target or a helper is not proved."""
    own = tuple(error for declaration in case.new for error in run.errors_in(declaration))
    if run.ending is RunStatus.REJECTED:
        return (*own, *(error for error in run.errors if error not in own))
    unproved = next(declaration for declaration in case.new if not holds(run, declaration))
    if run.ending is RunStatus.STOPPED:
        return own or (_about(unproved, "Dafny ran out of time before it had proved"),)
    return own or (_about(unproved, "Dafny gave no evidence that it proved"),)


def _about(declaration: Declaration, message: str) -> Diagnostic:
    text = f"{message} {describe(declaration)}"
    return Diagnostic.at(declaration.source, declaration.name_span.start, text, Severity.GAVE_UP)


async def _newly_broken(
    verifier: Verifier,
    before: Program,
    after: Program,
    cases: Sequence[_Case],
    evidence: Evidence,
) -> tuple[Diagnostic, ...]:
    """Return the errors in declarations that verified before the answers were added."""
    run, new = evidence.run, {declaration for case in cases for declaration in case.new}
    # What an answer rests on is waited for if it fails, unless it rests on the answer in turn.
    unproved = (d for case in cases for d in case.trusted if evidence.refutes(d))
    beneath = [d for d in unproved if new.isdisjoint(reliance(after, [d]).declarations)]
    excused = evidence.failing | {d.qualified_name for d in (*new, *beneath)}
    if names := failing(run, after) - excused:
        earlier = await verify(
            verifier, before, filter(None, map(before.nearest, names)), _NO_LIMITS
        )
        # Where the answer mends a type error, nothing verified before.
        names -= names if earlier.ending is RunStatus.REJECTED else failing(earlier, before)
    errors = [error for error in run.errors if owner(error, after) in names]
    return tuple(
        replace(error, message=f"{error.message} (in {owner(error, after)}, which verified before)")
        for error in errors
    ) or tuple(_about(cases[0].target, f"{name} stops verifying beside") for name in sorted(names))


def _unproved(program: Program, case: _Case, evidence: Evidence) -> tuple[Declaration, ...]:
    by_text = {*case.relies_on.unproved, *case.background.unproved}
    failed = failing(evidence.run, program)
    return tuple(
        declaration
        for declaration in case.trusted
        if declaration in by_text
        or evidence.refutes(declaration)
        or (declaration.kind.is_callable and declaration.qualified_name in failed)
    )


def _conclude(
    program: Program,
    case: _Case,
    run: Run,
    errors: tuple[Diagnostic, ...],
    waits_for: Sequence[Declaration],
) -> Admission:
    warnings = tuple(w for w in run.warnings if any(lies_in(w, d) for d in case.new))
    found = Admission(Status.FAILED, program, case.target, diagnostics=errors, warnings=warnings)
    if errors:
        return replace(found, is_well_formed=run.ending is not RunStatus.REJECTED)
    if alarms := [warning for warning in warnings if _is_alarming(warning, case)]:
        reasons = tuple(Refusal(f"Dafny warns: {w.message}", w.line) for w in alarms)
        return replace(found, status=Status.REFUSED, refusals=reasons)
    if warnings and refuses_warnings(program.options):
        return replace(
            found, diagnostics=tuple(replace(w, severity=Severity.ERROR) for w in warnings)
        )
    if names := tuple(dict.fromkeys(declaration.qualified_name for declaration in waits_for)):
        return replace(found, status=Status.WAITS, waits_for=names)
    own = [f"In {case.target.qualified_name}, {e.message}." for e in escapes_around(case.target)]
    rests_on = tuple(dict.fromkeys([*own, *case.relies_on.assumptions]))
    return replace(found, status=Status.ACCEPTED, rests_on=rests_on)


def _is_alarming(warning: Diagnostic, case: _Case) -> bool:
    offset = warning.offset_in(case.target.source)
    return bool(_ALARMING.search(warning.message)) and not case.target.header.covers(offset)
