"""Ask Dafny about the targets, all that they rely on, and the rest of their file."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.trust import ONLY_MARKS
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Run, RunStatus, lies_in
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span

# Up to this many other bodies, one run of the whole file is cheaper than a first look and then it.
_SMALL_FILE = 12
_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Limits:
    """For the answer's own text. The person's proofs get no limit but the project's."""

    resources: int | None = None
    seconds: float | None = None
    counterexamples: bool = False


@dataclass(frozen=True)
class VerificationSet:
    """What must be verified: one whole file, and the part of other files that it relies on."""

    file: str
    relied_on: tuple[Declaration, ...]

    def covered(self, program: Program) -> list[Declaration]:
        others = [d for d in self.relied_on if d.file != self.file]
        return [*program.outlines[self.file].declarations, *others]

    async def run(self, verifier: Verifier, program: Program, limits: Limits) -> Run:
        files = [self.file, *(d.file for d in self.relied_on if _has_obligations(d))]
        inputs = dict.fromkeys([*program.inputs, *files])
        widened = replace(program, companions=tuple(inputs)[1:])
        return await verify(
            verifier, widened, self.covered(program) if len(inputs) > 1 else None, limits
        )


async def gather(
    verifier: Verifier,
    program: Program,
    survey: VerificationSet,
    answers: Sequence[Sequence[Declaration]],
    limits: Limits,
) -> Run:
    """A run that covers the survey, unless a quicker one shows that every answer fails.

    Each answer is a target and its helpers.
    """
    new = list(dict.fromkeys(declaration for answer in answers for declaration in answer))
    others = [d for d in survey.covered(program) if d.kind.is_callable and d.body and d not in new]
    if len(others) > _SMALL_FILE:
        names = {declaration.name for declaration in new}
        refined = [declaration for declaration in survey.relied_on if declaration.name in names]
        first = await verify(verifier, program, [*new, *refined], limits)
    else:
        first = await survey.run(verifier, program, limits)
        is_limited = limits.resources is not None or limits.seconds is not None
        if not (is_limited and any(first.outcome(d) is ProofOutcome.UNDECIDED for d in others)):
            return first
    if not any(all(holds(first, declaration) for declaration in answer) for answer in answers):
        return first
    return await survey.run(verifier, program, Limits(counterexamples=limits.counterexamples))


async def holds_in_isolation(
    verifier: Verifier,
    program: Program,
    new: Sequence[Declaration],
    needed: Collection[Declaration],
    limits: Limits,
) -> bool:
    """Does it still verify when the callables and constants that it never mentions are gone?"""
    unneeded = [
        (declaration.file, declaration.span)
        for declaration in program.declarations
        if declaration.kind.is_callable or declaration.kind is DeclarationKind.CONST
        if declaration not in needed and not has_receiver(declaration)
    ]
    names = {declaration.name for declaration in new}
    only = [declaration for declaration in needed if declaration.name in names]
    run = await verify(verifier, _blanked(program, unneeded), only, limits)
    return all(holds(run, declaration) for declaration in new)


async def verify(
    verifier: Verifier, program: Program, only: Sequence[Declaration] | None, limits: Limits
) -> Run:
    return await verifier.run(
        _without_only(program),
        resource_limit=limits.resources,
        seconds=limits.seconds or WALL_SECONDS,
        only=only,
        counterexamples=limits.counterexamples,
    )


def failing(run: Run, program: Program) -> set[str]:
    """Names with a bad row or an error. A refining module has rows for what it only inherits."""
    names = {name for name, row in run.rows.items() if not row.outcome.holds}
    return names | {owner(error, program) for error in run.errors}


def owner(error: Diagnostic, program: Program) -> str:
    found = program.outlines.get(error.file)
    inner_first = reversed(found.declarations) if found else ()
    return next((d.qualified_name for d in inner_first if lies_in(error, d)), error.file)


def holds(run: Run, declaration: Declaration) -> bool:
    """Positive evidence, for what has a body; for the rest, that nothing in it failed."""
    outcome = run.outcome(declaration)
    if declaration.kind.is_callable and declaration.body is not None:
        return outcome.holds
    return run.ending is RunStatus.FINISHED and outcome not in (
        ProofOutcome.FAILED,
        ProofOutcome.UNDECIDED,
    )


def _has_obligations(declaration: Declaration) -> bool:
    return declaration.kind not in ("class", "trait", "var")


def _without_only(program: Program) -> Program:
    """A person's `{:only}` would leave the answer unchecked."""
    marks = [
        (declaration.file, attribute.span)
        for declaration in program.declarations
        for attribute in declaration.attributes
        if attribute.name.lower() in ONLY_MARKS
    ]
    return _blanked(program, marks)


def _blanked(program: Program, places: Sequence[tuple[str, Span]]) -> Program:
    """No position moves."""
    for file in {file for file, _ in places}:
        source = program.files[file]
        text = list(source.text)
        for span in (span for path, span in places if path == file):
            text[span.start : span.end] = _VISIBLE.sub(" ", source.slice(span))
        program = program.with_source(source.with_text("".join(text)))
    return program
