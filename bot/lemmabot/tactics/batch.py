"""Verify many candidates in one run of Dafny, and prune the lines that it objects to.

Each candidate becomes a renamed copy of the target in a scratch file. A line that is only a
guess goes when Dafny cannot prove it, and the rest is tried again, until the invariants that are
left are inductive. Dafny assumes a guess after checking it, so an error anywhere else would
remain without the guesses too, and ends that candidate. What passes here is still only a hint:
the gate decides.
"""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import sibling_name
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Run, RunStatus, Severity
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.source.declarations import UNNAMED_CONSTRUCTOR, Declaration
from lemmabot.dafny.source.file import LINE_END, Span
from lemmabot.gate.header_diff import excuses
from lemmabot.tactics.emit.plan import Helper, Line
from lemmabot.tactics.emit.render import as_text, helper_lines

PROOF_SECONDS = 10
"""The solver does not count all of its work, and one candidate must not use up the others' time."""
_PATIENCE = 5


class State(Enum):
    OPEN = auto()
    PROVED = auto()
    FAILED = auto()


@dataclass(eq=False)
class Draft:
    """A copy of the target with a candidate body, or a helper, as pruning has left it."""

    name: str
    header: str
    lines: list[Line]
    decreases: str = ""
    state: State = State.OPEN
    errors: list[str] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    open_parts: frozenset[tuple[str, ...]] = frozenset()
    """The conjuncts of the postconditions that fail, if nothing else does."""
    is_judged: bool = False
    """The solver has looked at all of it, and did not give up."""
    is_undecided: bool = False
    """The solver gave up, and found no fault."""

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
        options = {"verification-time-limit": PROOF_SECONDS, **program.options}
        self._verifier, self._target, self._resources = verifier, target, resources
        self.runs = 0
        self._added = 0
        self._program = replace(program, options=options)
        self._copies: list[Draft] = []
        self._helpers: dict[str, Draft] = {}

    def add(self, lines: Sequence[Line], decreases: str = "") -> Draft:
        name = f"{self._target.name.strip('_')}Candidate{self._added}"
        self._added += 1
        header = _copied_header(self._program, self._target, name, decreases)
        self._copies.append(Draft(name, header, list(lines), decreases))
        self._add_helpers(lines)
        return self._copies[-1]

    def forget(self, drafts: Sequence[Draft]) -> None:
        """Leave these out of later rounds."""
        self._copies = [copy for copy in self._copies if copy not in drafts]

    def _add_helpers(self, lines: Sequence[Line]) -> None:
        for helper in _called(lines):
            if helper.name not in self._helpers:
                self._helpers[helper.name] = Draft(helper.name, "", list(helper_lines(helper)))
                self._add_helpers(self._helpers[helper.name].lines)

    def helpers_of(self, *drafts: Draft) -> list[Draft]:
        found = list(drafts)
        for draft in found:
            called = (self._helpers[helper.name] for helper in _called(draft.lines))
            found += [helper for helper in dict.fromkeys(called) if helper not in found]
        return found[len(drafts) :]

    def is_proved(self, draft: Draft) -> bool:
        return all(each.state is State.PROVED for each in (draft, *self.helpers_of(draft)))

    @property
    def is_settled(self) -> bool:
        return not any(draft.state is State.OPEN for draft in self._alive())

    def _alive(self) -> list[Draft]:
        copies = [copy for copy in self._copies if copy.state is not State.FAILED]
        return [*copies, *self.helpers_of(*copies)]

    async def run(self, seconds: float, copies_only: Sequence[Draft] = ()) -> None:
        """One round: verify the open drafts, and prune or settle each.

        A type error in one stops them all, so then the others are run again at once.
        """
        deadline, is_rejected = time.monotonic() + seconds, True
        while is_rejected and (seconds := deadline - time.monotonic()) > 0:
            alive = [*copies_only, *self.helpers_of(*copies_only)] or self._alive()
            drafts = [draft for draft in alive if draft.state is State.OPEN or not draft.header]
            is_open = any(draft.state is State.OPEN for draft in drafts)
            is_rejected = is_open and await self._verify(drafts, seconds) is RunStatus.REJECTED

    def retry_undecided(self, most: int) -> None:
        """Open the first drafts on which the solver gave up, and let it work for longer."""
        self._resources *= _PATIENCE
        for draft in [copy for copy in self._copies if copy.is_undecided][:most]:
            draft.state = State.OPEN

    async def _verify(self, drafts: Sequence[Draft], seconds: float) -> RunStatus:
        scratch, first_lines = self._scratch(drafts)
        names = {draft: sibling_name(self._target, draft.name) for draft in drafts}
        copies = {draft: scratch.get(names[draft]) for draft in drafts}
        only = [copy for draft, copy in copies.items() if copy and draft.state is State.OPEN]
        self.runs += 1
        run = await self._verifier.search(
            scratch, only, resource_limit=self._resources, seconds=seconds, every_error=True
        )
        blamed = {draft: list(self._errors(run, draft, first_lines[draft])) for draft in drafts}
        if run.ending is RunStatus.REJECTED and not any(
            blamed[d] for d in drafts if d.state is State.OPEN
        ):
            raise FileRejected
        for draft in (draft for draft in drafts if draft.state is State.OPEN):
            row = run.rows.get(names[draft])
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
        self._drop_failed_helpers()
        return run.ending

    def _scratch(self, drafts: Sequence[Draft]) -> tuple[Program, dict[Draft, int]]:
        """The program with the drafts after the target, and the first line of each body."""
        source, end = self._target.source, self._target.span.end
        own_call = re.compile(rf"(?<![\w.'?]){re.escape(self._target.name)}\(")
        text, line, first_lines = "\n", source.line_of(end) + 1, {}
        for draft in drafts:
            first_lines[draft] = line + draft.header.count("\n")
            body = "".join(f"{each.text}\n" for each in draft.lines)
            written = draft.header + (
                own_call.sub(f"{draft.name}(", body) if draft.header else body
            )
            text += written
            line += written.count("\n")
        return self._program.with_source(source.replace(Span(end, end), text)), first_lines

    def _errors(self, run: Run, draft: Draft, first: int) -> Iterator[tuple[int, Diagnostic]]:
        """The draft's errors, each with the position of its line, which is negative in a header."""
        owners = [at for at, line in enumerate(draft.lines) for _ in line.text.split("\n")]
        is_strict = refuses_warnings(self._program.options)
        for error in (*run.errors, *(run.warnings if is_strict else ())):
            row = error.line - first
            if error.file == self._target.file and 0 <= row < len(owners):
                yield owners[row], error
            elif error.file == self._target.file and -draft.header.count("\n") <= row < 0:
                yield from [(row, error)] if error in run.errors else ()

    def _drop_failed_helpers(self) -> None:
        failed = {name for name, helper in self._helpers.items() if helper.state is State.FAILED}
        for draft in (*self._helpers.values(), *self._copies):
            calls = [line for line in draft.lines if line.helper and line.helper.name in failed]
            if calls and draft.state is not State.FAILED:
                draft.lines = [line for line in draft.lines if line not in calls]
                draft.state = State.OPEN if all(line.guess for line in calls) else State.FAILED


def _called(lines: Sequence[Line]) -> list[Helper]:
    return [line.helper for line in lines if line.helper]


def _prune(draft: Draft, errors: Sequence[tuple[int, Diagnostic]], scratch: Program) -> None:
    wrong_guesses = {
        position
        for position, error in errors
        if position >= 0 and draft.lines[position].guess and error.severity is not Severity.GAVE_UP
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
    if all("postcondition" in error.message.lower() for _, error in fatal):
        draft.open_parts = frozenset(_part_named(error, scratch) for _, error in fatal)
    draft.lines = [line for at, line in enumerate(draft.lines) if at not in wrong_guesses]
    if fatal:
        draft.state = State.FAILED


def _part_named(error: Diagnostic, scratch: Program) -> tuple[str, ...]:
    """Return the text at the places that an error points to, which is the same in every copy."""
    notes = (note for note in error.related if note.file in scratch.files)
    return tuple(scratch.files[n.file].line_text(n.line)[n.column :] for n in notes)


def _copied_header(program: Program, target: Declaration, name: str, decreases: str) -> str:
    """A copy refines nothing, so it spells out what the target inherits."""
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
