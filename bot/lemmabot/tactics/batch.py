"""Verify many candidates in one run of Dafny, and prune the lines that it objects to.

Each candidate becomes a renamed copy of the target in a scratch file. A line that is only a
guess goes when Dafny cannot prove it, and the rest is tried again, until the invariants that are
left are inductive. Dafny assumes a guess after checking it, so an error anywhere else would
remain without the guesses too, and ends that candidate. What passes here is still only a hint:
the gate decides.
"""

import asyncio
import re
import time
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import pairwise

from lemmabot.analysis.contracts import Contract, has_receiver
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import sibling_name
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Run, RunStatus, Severity
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.source.declarations import UNNAMED_CONSTRUCTOR, Declaration, DeclarationKind
from lemmabot.dafny.source.file import LINE_END, Span
from lemmabot.gate.header_diff import excuses
from lemmabot.tactics.candidate import INDENT, Helper, Line, measure_of
from lemmabot.tactics.layout import as_text

PROOF_SECONDS = 10
"""The solver does not count all of its work, and one candidate must not use up the others' time."""
_PATIENCE = 5
_SECONDS_TO_STOP = 1
_NEW_QUERY = "assert {:split_here} true; "
_QUANTIFIED_INVARIANT = re.compile(r"\s*invariant .*\bforall\b")
_CALLED = re.compile(r"[\w'?]+(?=[(<])")


class State(Enum):
    OPEN = auto()
    PROVED = auto()
    FAILED = auto()


@dataclass(eq=False)
class Draft:
    """A copy of the target with a candidate body, or a helper, as pruning has left it."""

    name: str
    lines: list[Line]
    helper: Helper | None = None
    """What it is, or is a copy of. None stands for the target."""
    shows_induction: bool = False
    """Dafny's automatic induction is off, so that a recursive call is not found needless."""
    state: State = State.OPEN
    errors: list[str] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    open_parts: frozenset[tuple[str, ...]] = frozenset()
    """The conjuncts of the postconditions that fail, if nothing else does."""
    is_judged: bool = False
    """The solver has looked at all of it, and did not give up."""
    is_undecided: bool = False
    """The solver gave up, and found no fault."""
    cost: int = 0
    """The solver's resource count, once it is proved."""
    spared: set[Line] = field(default_factory=set)
    """The guesses that have had their second chance."""

    @property
    def text(self) -> str:
        return as_text(self.lines)


class FileRejected(Exception):
    """Dafny refuses the person's own text, so no body can help."""


class Batch:
    def __init__(
        self,
        verifier: Verifier,
        program: Program,
        target: Declaration,
        resources: int = CANDIDATE_RESOURCES,
    ) -> None:
        own = int(program.options.get("verification-time-limit", 0)) or PROOF_SECONDS
        options = {**program.options, "verification-time-limit": min(own, PROOF_SECONDS)}
        self._verifier, self._target, self._resources = verifier, target, resources
        self.runs = 0
        self._program = replace(program, options=options)
        self._copies: list[Draft] = []
        self._helpers: dict[str, Draft] = {}
        self._forbidden: set[str] = set()

    def add(self, lines: Sequence[Line], like: Draft | None = None) -> Draft:
        """Add a body for the target; or else a shorter form of the draft `like`."""
        draft = Draft(f"{self._target.name.strip('_')}Candidate{len(self._copies)}", list(lines))
        if like:
            before, now = (len(self._own_call(like).findall(d.text)) for d in (like, draft))
            draft.helper, draft.shows_induction = like.helper, now < before
            failed = (each for each in self._copies if each.state is State.FAILED)
            if twin := next((each for each in failed if _is_same(each, draft)), None):
                return twin
        self._copies.append(draft)
        self._add_helpers(lines)
        self._drop_unusable_calls([draft])
        return draft

    def forbid(self, lemmas: Iterable[str]) -> None:
        """Take every call of these lemmas out of the drafts, now and from now on."""
        self._forbidden.update(lemmas)
        self._drop_unusable_calls(self._copies)

    def _add_helpers(self, lines: Sequence[Line]) -> None:
        for helper in (line.helper for line in lines if line.helper):
            if helper.name not in self._helpers:
                self._helpers[helper.name] = Draft(helper.name, list(helper.lines), helper)
                self._add_helpers(helper.lines)

    def called_by(self, lines: Sequence[Line]) -> list[Draft]:
        return [*dict.fromkeys(self._helpers[line.helper.name] for line in lines if line.helper)]

    def helpers_of(self, *drafts: Draft) -> list[Draft]:
        found = list(drafts)
        for draft in found:
            found += [helper for helper in self.called_by(draft.lines) if helper not in found]
        return found[len(drafts) :]

    def is_proved(self, draft: Draft) -> bool:
        return all(each.state is State.PROVED for each in (draft, *self.helpers_of(draft)))

    def is_open(self, draft: Draft) -> bool:
        return draft.state is not State.FAILED and not self.is_proved(draft)

    async def run(self, until: float, drafts: Sequence[Draft], most_resources: int = 0) -> None:
        """Verify those of the drafts that are open, and prune or settle each, by that time.

        A type error in one stops them all, so then the others are run again at once.
        """
        limit = min(self._resources, most_resources or self._resources)
        # The clock of a run starts only when it gets a core, so the wait for one is cut short too.
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.monotonic() + _SECONDS_TO_STOP):
                while (seconds := until - time.monotonic()) > 0:
                    if not (drafts := [draft for draft in drafts if self.is_open(draft)]):
                        break
                    written = [*drafts, *self.helpers_of(*drafts)]
                    if await self._verify(written, seconds, limit) is not RunStatus.REJECTED:
                        break

    def retry(self, drafts: Sequence[Draft]) -> None:
        """Open drafts on which the solver gave up, and let it work for longer from now on."""
        self._resources *= _PATIENCE
        for draft in drafts:
            draft.state = State.OPEN

    def header(self, draft: Draft, lines: Sequence[Line]) -> str:
        """Return the text that goes before these lines as the draft's body."""
        name = "{:induction false} " * draft.shows_induction + draft.name
        if draft.helper is None:
            return _copied_header(self._program, self._target, name, measure_of(lines))
        measure = f"{INDENT}decreases {measure_of(lines)}\n" if measure_of(lines) else ""
        return f"{draft.helper.header.replace(draft.helper.name, name, 1)}\n{measure}"

    def _own_call(self, draft: Draft) -> re.Pattern[str]:
        """Match the name in a recursive call. After a dot, it may be another module's."""
        is_member = has_receiver(self._target) and self._target.kind is DeclarationKind.LEMMA
        name = re.escape((draft.helper or self._target).name)
        return re.compile(rf"(?<![\w'?{'' if is_member else '.'}]){name}(?=[(<])")

    async def _verify(self, drafts: Sequence[Draft], seconds: float, limit: int) -> RunStatus:
        scratch, places = self._scratch(drafts)
        names = {draft: sibling_name(self._target, draft.name) for draft in drafts}
        copies = {draft: scratch.get(names[draft]) for draft in drafts}
        only = [copy for draft, copy in copies.items() if copy and draft.state is State.OPEN]
        self.runs += 1
        run = await self._verifier.search(
            scratch, only, resource_limit=limit, seconds=seconds, every_error=True
        )
        blamed = {draft: list(self._errors(run, draft, *places[draft])) for draft in drafts}
        if run.ending is RunStatus.REJECTED and not any(
            blamed[d] for d in drafts if d.state is State.OPEN
        ):
            raise FileRejected
        for draft in (draft for draft in drafts if draft.state is State.OPEN):
            row = run.rows.get(names[draft])
            draft.cost = row.resources if row else 0
            gave_up = [error.severity is Severity.GAVE_UP for _, error in blamed[draft]]
            draft.is_judged = run.ending is RunStatus.FINISHED and not any(gave_up)
            draft.is_undecided = bool(gave_up) and all(gave_up)
            if blamed[draft]:
                _prune(draft, blamed[draft], scratch)
            elif run.ending is RunStatus.FINISHED:
                copy = copies[draft]
                draft.state = State.PROVED if copy and run.outcome(copy).holds else State.FAILED
            elif row and row.body is ProofOutcome.PROVED:
                draft.state = State.PROVED
        self._drop_unusable_calls([*self._helpers.values(), *self._copies])
        return run.ending

    def _scratch(self, drafts: Sequence[Draft]) -> tuple[Program, dict[Draft, tuple[int, int]]]:
        """Put the drafts after the target. Return the lines where each header and body starts."""
        source, end = self._target.source, self._target.span.end
        text, line, places = "\n", source.line_of(end) + 1, {}
        for draft in drafts:
            header = self.header(draft, draft.lines)
            places[draft] = line, line + header.count("\n")
            body = "".join(_scratch_texts(draft.lines))
            text += header + self._own_call(draft).sub(draft.name, body)
            line += header.count("\n") + body.count("\n")
        return self._program.with_source(source.replace(Span(end, end), text)), places

    def _errors(
        self, run: Run, draft: Draft, top: int, first: int
    ) -> Iterator[tuple[int, Diagnostic]]:
        """Yield the draft's errors, each with the position of the line at fault.

        That is negative for an error in the header, and for a postcondition that fails at a guess.
        """
        owners = [at for at, line in enumerate(draft.lines) for _ in line.text.split("\n")]
        is_strict = refuses_warnings(self._program.options)
        for error in (*run.errors, *(run.warnings if is_strict else ())):
            row = error.line - first
            if error.file == self._target.file and 0 <= row < len(owners):
                is_misplaced = is_about_ensures(error) and draft.lines[owners[row]].guess
                yield -1 if is_misplaced else owners[row], error
            elif error.file == self._target.file and top <= error.line < first:
                yield from [(row, error)] if error in run.errors else ()

    def _drop_unusable_calls(self, drafts: Sequence[Draft]) -> None:
        failed = {name for name, helper in self._helpers.items() if helper.state is State.FAILED}

        def is_unusable(line: Line) -> bool:
            called = _CALLED.findall(line.text) if self._forbidden else ()
            is_forbidden = not self._forbidden.isdisjoint(called)
            return is_forbidden or (line.helper is not None and line.helper.name in failed)

        for draft in drafts:
            calls = list(filter(is_unusable, draft.lines))
            if calls and draft.state is not State.FAILED:
                draft.lines = [line for line in draft.lines if line not in calls]
                draft.state = State.OPEN if all(line.guess for line in calls) else State.FAILED


def _scratch_texts(lines: Sequence[Line]) -> Iterator[str]:
    """Yield the lines. A guess that is apart begins a new query, and so does the line after it."""
    for pair in pairwise([Line(""), *lines]):
        yield f"{_NEW_QUERY * any(each.guess and each.is_apart for each in pair)}{pair[1].text}\n"


def _is_same(one: Draft, other: Draft) -> bool:
    first, second = ((d.helper, d.text, measure_of(d.lines)) for d in (one, other))
    return first == second and other.shows_induction >= one.shows_induction


def is_about_ensures(error: Diagnostic) -> bool:
    """Return whether a postcondition fails. Dafny reports that where the path ends, at any line."""
    return "postcondition" in error.message.lower() and "forall" not in error.message


def _prune(draft: Draft, errors: Sequence[tuple[int, Diagnostic]], scratch: Program) -> None:
    wrong_guesses = {
        position
        for position, error in errors
        if position >= 0 and draft.lines[position].guess
        if error.severity is not Severity.GAVE_UP or draft.lines[position].is_apart
    }
    fatal = [(position, error) for position, error in errors if position not in wrong_guesses]
    draft.errors, draft.unmet = [], []
    for position, error in fatal:
        place = " ".join(draft.lines[position].text.split()) if position >= 0 else ""
        draft.errors.append(f"`{place}`: {error.message}" if len(place) > 1 else error.message)
        if "postcondition" in error.message.lower():
            for note in error.related[:1]:
                source = scratch.files.get(note.file)
                draft.unmet += [source.line_text(note.line).strip()] if source else []
    draft.unmet = list(dict.fromkeys(draft.unmet))
    if all("postcondition" in error.message.lower() for _, error in fatal):
        draft.open_parts = frozenset(_part_named(error, scratch) for _, error in fatal)
    gone = wrong_guesses - _second_chances(draft, wrong_guesses)
    draft.lines = [line for at, line in enumerate(draft.lines) if at not in gone]
    # The solver may have given up only because of the wrong guesses.
    if not wrong_guesses or any(error.severity is not Severity.GAVE_UP for _, error in fatal):
        draft.state = State.FAILED


def _second_chances(draft: Draft, failed: Set[int]) -> set[int]:
    """Return the quantified invariants that failed after another, unless they have before.

    Dafny assumes that other one, which can lead the solver astray.
    """
    later = [at for at in sorted(failed) if _QUANTIFIED_INVARIANT.match(draft.lines[at].text)][1:]
    spared = {at for at in later if draft.lines[at] not in draft.spared}
    draft.spared.update(draft.lines[at] for at in spared)
    return spared


def _part_named(error: Diagnostic, scratch: Program) -> tuple[str, ...]:
    """Return the text at the places that an error points to, which is the same in every copy."""
    notes = (note for note in error.related if note.file in scratch.files)
    return tuple(scratch.files[n.file].line_text(n.line)[n.column :] for n in notes)


def _copied_header(program: Program, target: Declaration, name: str, decreases: str) -> str:
    """Write the header of a copy. It refines nothing, so it spells out what is inherited."""
    first, *later = Contract(program, target).lineage
    replaced = first.clauses_named("decreases") if decreases else ()
    added = [clause.text for version in later for clause in version.clauses]
    added += [f"decreases {decreases}"] if decreases else []
    header = _renamed_header(first, name, [clause.span for clause in replaced])
    return LINE_END.sub("\n", "\n".join([header, *added])) + "\n"


def _renamed_header(target: Declaration, name: str, left_out: Sequence[Span]) -> str:
    edits = [(Span(*span), "") for span in (*excuses(target), *left_out)]
    if target.name == UNNAMED_CONSTRUCTOR:
        opening = next(
            t for t in target.header_tokens if t.text in ("(", "<") and _is_own(target, t.start)
        )
        edits.append((Span(opening.start, opening.start), f" {name}"))
    else:
        own = (t for t in target.header_tokens if t.text == target.name)
        is_function = target.kind.is_function
        spans = [Span(t.start, t.end) for t in own] if is_function else [target.name_span]
        edits += [(span, name) for span in spans]
    text, start = target.source.slice(target.header), target.header.start
    for span, new in sorted(edits, reverse=True):
        text = text[: span.start - start] + new + text[span.end - start :]
    return text


def _is_own(target: Declaration, offset: int) -> bool:
    return not any(attribute.span.covers(offset) for attribute in target.attributes)
