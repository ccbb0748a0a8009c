"""Ask Dafny about the answers, all that they rely on, and whatever they can break.

Dafny is asked in a copy where nothing promises anything but what the gate has listed. So a proof
that leans on a promise which lemmabot's reading of names has missed does not hold there.
"""

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.dependencies import dependencies
from lemmabot.analysis.proof_cache import verify_declarations
from lemmabot.analysis.proof_keys import proof_keys
from lemmabot.analysis.symbols import Symbol, symbols
from lemmabot.analysis.trust import ONLY_MARKS
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, edited
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Run, RunStatus, lies_in
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax.parser import parse_definition
from lemmabot.gate.proof_only import library_calls

# Up to this many other bodies, one run of them all is cheaper than a first look and then that.
_FEW = 30
_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Limits:
    """For the answer's own text. The person's proofs get no limit but the project's."""

    resources: int | None = None
    seconds: float | None = None
    counterexamples: bool = False


async def gather(
    verifier: Verifier,
    program: Program,
    answers: Sequence[Sequence[Declaration]],
    relied_on: Sequence[Declaration],
    limits: Limits,
) -> Run:
    """Return a run of the answers and of what they rely on, or a quicker one in which all fail.

    Each answer is a target and its helpers.
    """
    new = list(dict.fromkeys(declaration for answer in answers for declaration in answer))
    others = [d for d in dict.fromkeys(relied_on) if d not in new]
    copy = await asyncio.to_thread(without_other_promises, program, {*new, *others})
    if sum(d.kind.is_callable and d.body is not None for d in others) > _FEW:
        names = {declaration.name for declaration in new}
        refined = [declaration for declaration in others if declaration.name in names]
        first = await verify(verifier, copy, [*new, *refined], limits, resolve_all=False)
    else:
        first = await verify(verifier, copy, [*new, *others], limits)
        is_limited = limits.resources is not None or limits.seconds is not None
        if not (is_limited and any(first.outcome(d) is ProofOutcome.UNDECIDED for d in others)):
            return first
    if not any(all(holds(first, declaration) for declaration in answer) for answer in answers):
        return first
    unlimited = Limits(counterexamples=limits.counterexamples)
    return await verify(verifier, copy, [*new, *others], unlimited)


def without_other_promises(program: Program, listed: Collection[Declaration]) -> Program:
    """Return a copy in which only the listed declarations have postconditions."""
    unlisted = (d for d in program.declarations if d not in listed)
    clauses = (
        (d.file, c.span) for d in unlisted for c in d.clauses if c.keyword.endswith("ensures")
    )
    return _blanked(program, list(clauses))


def disturbed(before: Program, after: Program, new: Sequence[Declaration]) -> list[Declaration]:
    """Return the person's other declarations whose proofs the new text can break.

    A function's body shows to its users. Any body can close a cycle of calls, and the error shows
    at the far end.
    """
    graph, table, own = dependencies(after), symbols(after), [Symbol.of(d) for d in new]
    is_private = not any(
        s.declaration.kind.is_function or set(graph.cycle(s)).difference(own) or table.overrides(s)
        for s in own
    )
    old_keys, new_keys = proof_keys(before), proof_keys(after)
    return [
        declaration
        for declaration in (() if is_private else after.outlines[new[0].file].declarations)
        if declaration not in new and (old := before.get(declaration.qualified_name))
        if old.kind is declaration.kind
        if old_keys.of(old, is_legacy=False) != new_keys.of(declaration, is_legacy=False)
    ]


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
    *,
    resolve_all: bool = True,
) -> Run:
    """Verify the declarations that stand where `only` do. The program may be a blanked copy."""
    copy = await asyncio.to_thread(_without_only, program)
    places = {(declaration.file, declaration.name_span) for declaration in only}
    return await verify_declarations(
        verifier,
        copy,
        await asyncio.to_thread(
            lambda: [d for d in copy.declarations if (d.file, d.name_span) in places]
        ),
        resource_limit=limits.resources,
        seconds=limits.seconds or WALL_SECONDS,
        counterexamples=limits.counterexamples,
        resolve_all=resolve_all,
        salt="gate",  # a proof found among other promises is not taken over
    )


def failing(run: Run, program: Program) -> set[str]:
    """Return the names with a bad row or an error. An inherited member has a row of its own."""
    names = {name for name, row in run.rows.items() if not row.outcome.holds}
    return names | {owner(error, program) for error in run.errors}


def owner(error: Diagnostic, program: Program) -> str:
    found = program.outlines.get(error.file)
    inner_first = reversed(found.declarations) if found else ()
    return next((d.qualified_name for d in inner_first if lies_in(error, d)), error.file)


def holds(run: Run, declaration: Declaration) -> bool:
    """Return whether there is positive evidence for a body; for the rest, that nothing failed."""
    outcome = run.outcome(declaration)
    if declaration.kind.is_callable and declaration.body is not None:
        return outcome.holds
    return run.ending is RunStatus.FINISHED and outcome not in (
        ProofOutcome.FAILED,
        ProofOutcome.UNDECIDED,
    )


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
