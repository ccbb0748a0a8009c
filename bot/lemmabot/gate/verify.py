"""Ask Dafny about the answers, all that they rely on, and whatever they can break.

The last word is a run on the real bytes. Before it, the proofs have to hold in an excerpt where
nothing promises anything but what the gate has listed. That can only refuse: it stops a proof that
leans on a promise which lemmabot's reading of names has missed.
"""

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lemmabot.analysis.contracts import has_receiver
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, edited
from lemmabot.dafny.project.spelling import refines
from lemmabot.dafny.run.dafny4 import EXACT_FILTER_SINCE
from lemmabot.dafny.run.result import ONLY_MARKS, Diagnostic, Note, ProofOutcome, Run, RunStatus
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax.parser import parse_definition
from lemmabot.gate.extent import Depth, Extent, changes_other_proofs, neighbours
from lemmabot.gate.proof_only import library_calls
from lemmabot.iterables import by_key

# Up to this many other bodies, one run of them all is cheaper than a first look and then that.
_FEW = 30
_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Limits:
    """For the answer's own text. The person's proofs get no limit but the project's."""

    resources: int | None = None
    seconds: float | None = None
    counterexamples: bool = False


@dataclass(frozen=True)
class Evidence:
    """What Dafny said about some answers, and about all that they rely on."""

    run: Run
    failing: frozenset[str]
    """The names that failed before, and were not verified again."""
    is_final: bool = True
    """False if only the answers were verified, in an excerpt."""

    def refutes(self, declaration: Declaration) -> bool:
        """Return whether a proof may not rely on it. An excerpt leaves that to the final run."""
        name = declaration.qualified_name
        is_asked = self.is_final or name in (self.run.only or ())
        return name in self.failing or (is_asked and not holds(self.run, declaration))


async def gather(
    verifier: Verifier,
    before: Program,
    after: Program,
    answers: Sequence[Sequence[Declaration]],
    relied_on: Sequence[Declaration],
    limits: Limits,
    extent: Extent,
) -> Evidence:
    """Return a run of the answers' file and all they rely on, or a quicker one in which all fail.

    Each answer is a target and its helpers.
    """
    new = list(dict.fromkeys(declaration for answer in answers for declaration in answer))
    skipped = extent.failing - {declaration.qualified_name for declaration in new}
    copy = await asyncio.to_thread(_without_other_promises, after, {*new, *relied_on})
    trusted = [d for d in dict.fromkeys(relied_on) if d not in new]
    others = [d for d in trusted if d.qualified_name not in skipped and not _is_a_mere_scope(d)]
    listed, file = [*new, *others], new[0].file
    nearby: Sequence[Declaration] = after.outlines[file].declarations
    if (await verifier.toolchain(after)).version >= EXACT_FILTER_SINCE:
        nearby = await asyncio.to_thread(neighbours, before, after, new, extent.depth)
    is_real = copy is after and all(d in listed for d in nearby if not _is_a_mere_scope(d))
    unlimited = Limits(counterexamples=limits.counterexamples)

    def all_fail(run: Run) -> bool:
        return not any(all(holds(run, declaration) for declaration in each) for each in answers)

    is_provisional = extent.depth is Depth.EXCERPT and not is_real
    if is_provisional and await asyncio.to_thread(changes_other_proofs, before, after, new):
        is_provisional = False
    if is_provisional or sum(d.kind.is_callable and d.body is not None for d in others) > _FEW:
        names = {declaration.name for declaration in new}
        refined = [declaration for declaration in others if declaration.name in names]
        first = await verify(verifier, copy, [*new, *refined], limits, in_excerpt=True)
        if is_provisional or all_fail(first):
            return Evidence(first, skipped, is_final=False)
        limits = unlimited
    screened = await verify(verifier, copy, listed, limits, in_excerpt=not is_real)
    # A person's proof may fail just for the answer's limits, or on an excerpt's different query.
    doubted = [d for d in others if screened.outcome(d).fails]
    if doubted and (limits != unlimited or not is_real) and not all_fail(screened):
        again = await verify(verifier, copy, doubted, unlimited)
        screened = _corrected(screened, again, doubted)
    if is_real or all_fail(screened):
        return Evidence(screened, skipped)
    if {*listed, *nearby} == set(after.outlines[file].declarations):
        real = await verify_file(verifier, after, file, skipped)
    else:
        real = await verify(verifier, after, [*listed, *nearby], unlimited, skipped)
    return Evidence(_stricter(real, screened), skipped)


async def verify_file(
    verifier: Verifier, program: Program, file: str, skipped: Collection[str] = ()
) -> Run:
    """Verify one file's real text, but for the declarations whose names are `skipped`."""
    copy, own = await asyncio.to_thread(_without_only, program, program.outlines[file].declarations)
    if copy.library_projects:  # it may be a library's file, which has other options
        return await verifier.run(copy, only=own, skip=skipped)
    return await verifier.run(copy.verifying_only([file]), skip=skipped)


def _is_a_mere_scope(declaration: Declaration) -> bool:
    """Return whether it has nothing to prove. Asked for a class, Dafny verifies every member."""
    is_scope = declaration.kind in ("module", "import", "export", "class", "trait")
    return is_scope and not refines(declaration)


def _corrected(first: Run, again: Run, doubted: Sequence[Declaration]) -> Run:
    """Return the first run, without the failures of those that the second has proved."""
    proved = [d for d in doubted if d.kind.is_callable and again.outcome(d) is ProofOutcome.PROVED]
    rows = {d.qualified_name: again.rows[d.qualified_name] for d in proved}
    mended = {error for declaration in proved for error in first.errors_in(declaration)}
    diagnostics = tuple(each for each in first.diagnostics if each not in mended)
    return replace(first, rows={**first.rows, **rows}, diagnostics=diagnostics)


def _stricter(real: Run, screened: Run) -> Run:
    """Return the real run, with all that failed in the excerpt failing too."""
    if screened.ending is not RunStatus.FINISHED:
        return screened
    refused = {name: row for name, row in screened.rows.items() if not row.outcome.holds}
    diagnostics = tuple(dict.fromkeys((*real.diagnostics, *screened.errors)))
    return replace(real, rows={**real.rows, **refused}, diagnostics=diagnostics)


def _without_other_promises(program: Program, listed: Collection[Declaration]) -> Program:
    """Return a copy in which only the listed declarations have postconditions."""
    unlisted = (d for d in program.declarations if d not in listed)
    clauses = (
        (d.file, c.span) for d in unlisted for c in d.clauses if c.keyword.endswith("ensures")
    )
    return _blanked(program, clauses)


async def holds_in_isolation(
    verifier: Verifier,
    program: Program,
    new: Sequence[Declaration],
    needed: Collection[Declaration],
    limits: Limits,
) -> bool:
    """Return whether it verifies when the callables and constants that it never uses are gone."""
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


async def compiled_library_calls(
    verifier: Verifier, program: Program, before: Declaration, after: Declaration
) -> tuple[Diagnostic, ...]:
    """Return Dafny's errors if a repair calls a library's method. It may add only lemmas."""
    if after.kind is DeclarationKind.LEMMA:
        return ()
    calls = library_calls(parse_definition(before), parse_definition(after), program.declarations)
    if not calls:
        return ()
    edits = (
        Edit(after.file, Span(offset, offset), text)
        for call in calls
        for offset, text in ((call.start, "assert true by { "), (call.end, "; } assert true"))
    )
    return (await verifier.run(edited(program, edits), resolve_only=True)).errors


async def verify(
    verifier: Verifier,
    program: Program,
    only: Iterable[Declaration],
    limits: Limits,
    skipped: Collection[str] = (),
    *,
    in_excerpt: bool = False,
) -> Run:
    """Verify the declarations that stand where `only` do. The program may be a blanked copy."""
    copy, wanted = await asyncio.to_thread(_without_only, program, only)
    if in_excerpt and not copy.library_projects:  # an excerpt has one set of options
        start = partial(verifier.search, copy, wanted)
    else:
        start = partial(verifier.run, copy, only=wanted, skip=skipped)
    return await start(
        resource_limit=limits.resources,
        seconds=limits.seconds or WALL_SECONDS,
        counterexamples=limits.counterexamples,
    )


def failing(run: Run, program: Program) -> set[str]:
    """Return the names with a bad row or an error. An inherited member has a row of its own."""
    names = {name for name, row in run.rows.items() if not row.outcome.holds}
    return names | {owner(error, program) for error in run.errors}


def owner_of(place: Note, program: Program) -> Declaration | None:
    """Return the innermost declaration around a place that Dafny points to."""
    found = program.outlines.get(place.file)
    return found.declaration_at(place.offset_in(found.source)) if found else None


def owner(error: Diagnostic, program: Program) -> str:
    """Return the name of the innermost declaration around an error, or else that of its file."""
    around = owner_of(error, program)
    return around.qualified_name if around else error.file


def holds(run: Run, declaration: Declaration) -> bool:
    """Return whether there is positive evidence for a body; for the rest, that nothing failed."""
    outcome = run.outcome(declaration)
    if declaration.kind.is_callable and declaration.body is not None:
        return outcome.holds
    return run.ending is RunStatus.FINISHED and not outcome.fails


def _without_only(
    program: Program, wanted: Iterable[Declaration]
) -> tuple[Program, list[Declaration]]:
    """Return a copy without `{:only}`, which would leave the answer unchecked; and `wanted`."""
    marks = [
        (declaration.file, attribute.span)
        for declaration in program.declarations
        for attribute in declaration.attributes
        if attribute.name.lower() in ONLY_MARKS
    ]
    copy, places = _blanked(program, marks), {(d.file, d.name_span) for d in wanted}
    return copy, [d for d in copy.declarations if (d.file, d.name_span) in places]


def _blanked(program: Program, places: Iterable[tuple[str, Span]]) -> Program:
    """Return a copy with spaces at these places, so that no position moves."""
    for file, spans in by_key(places).items():
        source = program.files[file]
        blanks = ((span, _VISIBLE.sub(" ", source.slice(span))) for span in spans)
        program = program.with_source(source.replace_all(blanks))
    return program
