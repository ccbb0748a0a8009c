"""Ask Dafny about the candidates in as few runs as possible, and put the best through the gate."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax.nodes import FALSE, TRUE
from lemmabot.gate import Admission, Answer, Helper, Status, admit
from lemmabot.tactics.batch import Batch, Draft, FileRejected, State
from lemmabot.tactics.candidates import Candidate, Goal, candidates_for, goal_of
from lemmabot.tactics.emit.plan import Confidence, Line
from lemmabot.tactics.logic.decide import surely_possible
from lemmabot.tactics.logic.terms import conjoin

SECONDS = 45.0
MAX_ROUNDS = 7
GROUP = 4
"""How many candidates join at each round. Most targets are solved by the first few."""
MAX_ADMISSIONS = 3
FEW_GUESSES = 3
TRIMMING_SECONDS = 10.0
SMALL_FILE = 20_000
"""Characters. The gate verifies a whole file, so in a large one no candidate goes there untried."""
_UNREACHABLE = (Line("{"), Line("  assert false;"), Line("}"))


@dataclass(frozen=True)
class NearMiss:
    body: str
    errors: tuple[str, ...]
    unmet: tuple[str, ...]
    """The postconditions that Dafny named."""


@dataclass(frozen=True)
class Attempt:
    answer: Answer | None = None
    verdict: Admission | None = None
    """The gate's word on the answer: accepted, or waiting for a sibling."""
    tactic: str = ""
    weak_body: str = ""
    """A body that ignores its inputs and yet verifies. Nothing is delivered then."""
    vacuous: bool = False
    """The preconditions are contradictory, so any body would verify."""
    nearest: NearMiss | None = None
    candidates: int = 0
    runs: int = 0


async def solve(
    verifier: Verifier,
    program: Program,
    target: Declaration,
    *,
    repair: bool = False,
    seconds: float = SECONDS,
) -> Attempt:
    """Write the target's body, or with `repair` the invariants that its loops lack.

    Without a candidate no Dafny is started. Raises LemmabotError only when Dafny could not run.
    """
    deadline = time.monotonic() + seconds
    dialect = await verifier.dialect(program)
    try:
        goal = await asyncio.to_thread(goal_of, program, target, dialect)
        candidates = await asyncio.to_thread(candidates_for, goal, repair=repair) if goal else []
    except RecursionError:
        return Attempt()  # a contract nested that deeply has no shape that a tactic knows
    if goal is None or not candidates:
        return Attempt()
    search = _Search(verifier, program, goal, deadline)
    try:
        attempt = await search.best_of(candidates)
    except FileRejected:
        attempt = Attempt()
    return replace(attempt, candidates=len(candidates), runs=search.runs)


@dataclass
class _Search:
    verifier: Verifier
    program: Program
    goal: Goal
    deadline: float
    runs: int = 0
    refusals: int = 0
    judged: set[Candidate] = field(default_factory=set)

    @property
    def target(self) -> Declaration:
        return self.goal.target.declaration

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    async def best_of(self, candidates: Sequence[Candidate]) -> Attempt:
        may_be_vacuous = _may_be_vacuous(self.goal)
        is_small = len(self.program.source.text) <= SMALL_FILE
        if is_small and not may_be_vacuous and _is_obvious(candidates):
            answer = Answer(candidates[0].body, candidates[0].decreases)
            if attempt := await self._admitted(answer, candidates[0].tactic, self.seconds_left / 2):
                return attempt
        batch = Batch(self.verifier, self.program, self.target)
        unreachable = batch.add(_UNREACHABLE) if may_be_vacuous else None
        drafts: dict[Candidate, Draft] = {}
        waiting = sorted(candidates, key=lambda candidate: not candidate.is_lazy)
        group = GROUP + sum(candidate.is_lazy for candidate in candidates)
        for _ in range(MAX_ROUNDS):
            newcomers, waiting = waiting[:group], waiting[group:]
            drafts |= {each: batch.add(each.lines, each.decreases) for each in newcomers}
            group = GROUP
            if batch.is_settled or self.seconds_left <= 0:
                break
            self.runs += 1
            await batch.run(self.seconds_left)
            if unreachable and unreachable.state is State.PROVED:
                return Attempt(vacuous=True)
            if attempt := await self._conclusion(batch, drafts):
                return attempt
        return Attempt(nearest=_nearest(drafts))

    async def _conclusion(self, batch: Batch, drafts: dict[Candidate, Draft]) -> Attempt | None:
        proved = [candidate for candidate, draft in drafts.items() if batch.is_proved(draft)]
        lazy = [candidate for candidate in proved if candidate.is_lazy]
        undecided = any(c.is_lazy and draft.state is State.OPEN for c, draft in drafts.items())
        for candidate in (each for each in proved if each not in self.judged):
            if candidate.firmness == Confidence.IMPLIED or not (lazy or undecided):
                self.judged.add(candidate)
                draft = await self._trimmed(batch, candidate, drafts[candidate])
                helpers = tuple(Helper(helper.text) for helper in batch.helpers_of(draft))
                answer = Answer(draft.text, candidate.decreases, helpers)
                if attempt := await self._admitted(answer, candidate.tactic, WALL_SECONDS):
                    return attempt
        return Attempt(weak_body=drafts[lazy[0]].text) if lazy else None

    async def _trimmed(self, batch: Batch, candidate: Candidate, draft: Draft) -> Draft:
        """Take out proof lines that are true but not needed.

        Of a few, every choice is tried in one run. Of many, each alone, and then most together.
        """
        own_call = f"{self.target.name}("
        optional = [
            position
            for position, line in enumerate(draft.lines)
            if line.guess and own_call not in line.text
        ]

        async def proved_without(choices: Sequence[Sequence[int]]) -> dict[Sequence[int], Draft]:
            if not choices or self.seconds_left < TRIMMING_SECONDS:
                return {}
            trials = {
                gone: batch.add(_without(draft, gone), candidate.decreases) for gone in choices
            }
            self.runs += 1
            await batch.run(self.seconds_left, list(trials.values()))
            return {gone: trial for gone, trial in trials.items() if batch.is_proved(trial)}

        if len(optional) <= FEW_GUESSES:
            counts = range(1, len(optional) + 1)
            has_assertion = any("assert " in draft.lines[position].text for position in optional)
            choices = [gone for count in counts for gone in combinations(optional, count)]
            shorter = await proved_without(choices if has_assertion else [])
        else:
            shorter = await proved_without([(position,) for position in optional])
            spare = tuple(gone[0] for gone in reversed(shorter))
            shorter |= await proved_without([spare[:count] for count in range(2, len(spare) + 1)])
        return shorter[max(shorter, key=len)] if shorter else draft

    async def _admitted(self, answer: Answer, tactic: str, seconds: float) -> Attempt | None:
        if self.refusals >= MAX_ADMISSIONS:
            return None
        self.runs += 1
        verdict = await admit(self.verifier, self.program, self.target, answer, seconds=seconds)
        if verdict.status in (Status.ACCEPTED, Status.WAITS):
            return Attempt(answer, verdict, tactic)
        self.refusals += 1
        return None


def _without(draft: Draft, positions: Sequence[int]) -> list[Line]:
    kept = (line for position, line in enumerate(draft.lines) if position not in positions)
    return [replace(line, guess=False) for line in kept]


def _may_be_vacuous(goal: Goal) -> bool:
    if goal.target.declaration.kind.is_function or FALSE in goal.target.ensures:
        return False
    return bool(goal.target.requires) and not surely_possible([TRUE], conjoin(goal.context.known))


def _is_obvious(candidates: Sequence[Candidate]) -> bool:
    """Whether the first is likely enough to go straight to the gate, which saves a run."""
    first = candidates[0]
    is_plain = not any(line.guess or line.helper for line in first.lines)
    has_rivals = any(c.is_lazy or c.tactic != first.tactic for c in candidates)
    return is_plain and not has_rivals


def _nearest(drafts: dict[Candidate, Draft]) -> NearMiss | None:
    tried = [d for c, d in drafts.items() if d.errors and d.is_well_typed and not c.is_lazy]
    if not tried:
        return None
    draft = min(tried, key=lambda each: len(each.errors))
    return NearMiss(draft.text, tuple(draft.errors), tuple(dict.fromkeys(draft.unmet)))
