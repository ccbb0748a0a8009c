"""Ask Dafny about the candidates in as few runs as possible, and put the best through the gate."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.gate import Admission, Answer, Helper, Status, admit
from lemmabot.tactics.batch import Batch, Draft, FileRejected, State
from lemmabot.tactics.candidates import Candidate, Goal, candidates_for, goal_of
from lemmabot.tactics.emit.plan import Confidence, Line
from lemmabot.tactics.joining import joined_proof
from lemmabot.tactics.proof_candidates import is_proof, proofs_for
from lemmabot.tactics.repairs import repairs_for
from lemmabot.tactics.trimming import trimmed

SECONDS = 70.0
"""With the probes that follow a miss, tactics give up within a minute and a half."""
MAX_ROUNDS = 20
GROUP = 4
"""How many candidates join at each round. Most targets are solved by the first few."""
PROOF_GROUP = 7
MAX_ADMISSIONS = 3
SMALL_PROGRAM = 20_000
"""Characters. In a larger one, candidates take so long to find that the first is tried alone."""
_REPAIR_RESOURCES = 4 * CANDIDATE_RESOURCES
_UNREACHABLE = (Line("{"), Line("  assert false;"), Line("}"))

Judge = Callable[[Answer], Awaitable[Admission]]


@dataclass(frozen=True)
class NearMiss:
    body: str
    errors: tuple[str, ...]
    unmet: tuple[str, ...]
    """The postconditions that Dafny named."""


@dataclass(frozen=True)
class ObviousBody:
    answer: Answer
    tactic: str
    is_last: bool
    """The tactics have no other candidate."""


@dataclass(frozen=True)
class Attempt:
    answer: Answer | None = None
    verdict: Admission | None = None
    """The gate's word on the answer: accepted, or waiting for a sibling."""
    tactic: str = ""
    weak_body: str = ""
    """A body that ignores its inputs or makes something up, and yet verifies."""
    fallback: Answer | None = None
    """Under a weak contract, a body that does all that it describes. The gate has not seen it."""
    vacuous: Decision = Decision.UNKNOWN
    """Whether the preconditions are contradictory. UNKNOWN if no round settled that."""
    nearest: NearMiss | None = None
    tried: tuple[str, ...] = ()
    """The tactics whose candidates Dafny saw."""
    runs: int = 0


async def solve(
    verifier: Verifier,
    program: Program,
    target: Declaration,
    *,
    errors: Sequence[Diagnostic] | None = None,
    seconds: float = SECONDS,
    judge: Judge | None = None,
) -> Attempt:
    """Write the target's body; or, given the `errors` of the body that it has, repair its proof.

    `judge` puts an answer to the gate, for a caller whose targets share the gate's runs.
    Without a candidate no Dafny is started. Raises LemmabotError only when Dafny could not run.
    """
    deadline = time.monotonic() + seconds
    dialect = await verifier.dialect(program)
    needs_lemmas = errors is not None or is_proof(target)
    in_sight = await verifier.with_standard_library(program) if needs_lemmas else program
    try:
        goal = await asyncio.to_thread(goal_of, in_sight, target, dialect)
        if goal is None:
            return Attempt()
        await asyncio.to_thread(lambda: goal.may_be_vacuous)  # the evaluator may take a while
        resources = CANDIDATE_RESOURCES if errors is None else _REPAIR_RESOURCES
        batch = Batch(verifier, program, target, resources)
        search = _Search(verifier, program, goal, batch, deadline, errors is not None, judge)
        if errors is not None:
            attempt = await search.best_of(repairs_for(goal, errors))
        elif is_proof(target):
            attempt = await search.best_of(proofs_for(goal))
        else:
            attempt = await search.best_body(await asyncio.to_thread(candidates_for, goal))
    except (FileRejected, RecursionError):  # nothing nested that deeply has a shape that we know
        return Attempt()
    tried = tuple(dict.fromkeys(candidate.tactic for candidate in search.drafts))
    return replace(
        attempt,
        tried=tried or (attempt.tactic,) * bool(attempt.answer),
        runs=search.runs + batch.runs,
    )


async def obvious_body(
    verifier: Verifier, program: Program, target: Declaration
) -> ObviousBody | None:
    """Return the body that would go straight to the gate, if there is one. No Dafny is started."""
    dialect = await verifier.dialect(program)
    try:
        goal = await asyncio.to_thread(goal_of, program, target, dialect)
        if goal is None or (target.kind.is_function and goal.target.requires):
            return None
        if is_proof(target):
            is_safe = not goal.may_be_vacuous
            return ObviousBody(Answer("{\n}"), "empty proof", is_last=False) if is_safe else None
        return _obvious(goal, await asyncio.to_thread(candidates_for, goal))
    except RecursionError:
        return None


async def trivial_body(verifier: Verifier, program: Program, target: Declaration) -> str:
    """Return a body that ignores its inputs and yet meets the contract, if there is one."""
    dialect = await verifier.dialect(program)
    try:
        goal = (
            None if is_proof(target) else await asyncio.to_thread(goal_of, program, target, dialect)
        )
        candidates = await asyncio.to_thread(candidates_for, goal) if goal else []
        batch = Batch(verifier, program, target)
        lazy = sorted((each for each in candidates if each.is_lazy), key=lambda c: c.firmness)
        drafts = [batch.add(candidate.lines) for candidate in lazy]
        await batch.run(SECONDS)
    except (FileRejected, RecursionError):
        return ""
    return next((draft.text for draft in drafts if batch.is_proved(draft)), "")


@dataclass
class _Search:
    verifier: Verifier
    program: Program
    goal: Goal
    batch: Batch
    deadline: float
    is_repair: bool
    judge: Judge | None
    runs: int = 0
    refusals: int = 0
    drafts: dict[Candidate, Draft] = field(default_factory=dict)
    judged: set[Candidate] = field(default_factory=set)

    @property
    def target(self) -> Declaration:
        return self.goal.target.declaration

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def is_small(self) -> bool:
        return sum(len(source.text) for source in self.program.files.values()) <= SMALL_PROGRAM

    async def best_body(self, candidates: Sequence[Candidate]) -> Attempt:
        body = _obvious(self.goal, candidates)
        if body and (
            found := await self._admitted(body.answer, body.tactic, self.seconds_left / 2)
        ):
            return found
        lazy = [candidate for candidate in candidates if candidate.is_lazy]
        rest = (candidate for candidate in candidates if not candidate.is_lazy)
        return await self._in_rounds(chain(lazy, rest), GROUP + len(lazy), GROUP)

    async def best_of(self, proofs: Iterator[Candidate]) -> Attempt:
        is_first_alone = not (self.is_small or self.is_repair)
        group = PROOF_GROUP if is_proof(self.target) else 2
        return await self._in_rounds(proofs, 1 if is_first_alone else group, group)

    async def _in_rounds(self, waiting: Iterator[Candidate], first: int, later: int) -> Attempt:
        batch, unreachable, is_patient = self.batch, None, False
        for count in (first, *[later] * (MAX_ROUNDS - 1)):
            newcomers = await asyncio.to_thread(list, islice(waiting, count))
            joined = joined_proof(self.drafts.values()) if is_proof(self.target) else None
            newcomers += (
                [joined] if joined and not self.is_repair and joined not in self.drafts else []
            )
            if newcomers and not self.drafts and self.goal.may_be_vacuous:
                unreachable = batch.add(_UNREACHABLE)
            self.drafts |= {each: batch.add(each.lines, each.decreases) for each in newcomers}
            if batch.is_settled and not is_patient and is_proof(self.target):
                is_patient = True
                batch.retry_undecided(GROUP)
            if batch.is_settled or self.seconds_left <= 0:
                break
            await batch.run(self.seconds_left)
            if unreachable and unreachable.state is State.PROVED:
                return Attempt(vacuous=Decision.YES)
            if attempt := await self._conclusion():
                is_settled = unreachable and unreachable.is_judged
                return replace(attempt, vacuous=Decision.NO) if is_settled else attempt
        return Attempt(nearest=_nearest(self.drafts))

    async def _conclusion(self) -> Attempt | None:
        batch, drafts = self.batch, self.drafts
        proved = [candidate for candidate, draft in drafts.items() if batch.is_proved(draft)]
        if is_proof(self.target) and not self.is_repair:
            proved.sort(
                key=lambda c: sum(len(d.lines) for d in (drafts[c], *batch.helpers_of(drafts[c])))
            )
        lazy = [candidate for candidate in proved if candidate.is_lazy]
        undecided = any(c.is_lazy and draft.state is State.OPEN for c, draft in drafts.items())
        for candidate in (each for each in proved if each not in self.judged):
            is_due = candidate.firmness == Confidence.IMPLIED or not (lazy or undecided)
            if is_due and self.refusals < MAX_ADMISSIONS:
                self.judged.add(candidate)
                forms = await trimmed(batch, drafts[candidate], needs_a_guess=not self.is_repair)
                for answer in map(self._answer, forms[:2]):
                    if attempt := await self._admitted(answer, candidate.tactic, WALL_SECONDS):
                        return attempt
        padded = [each for each in drafts if each.firmness == Confidence.PADDED]
        if not lazy or any(drafts[each].state is State.OPEN for each in padded):
            return None
        weak = Attempt(weak_body=drafts[min(lazy, key=lambda each: each.firmness)].text)
        for candidate in (each for each in padded if each in lazy):
            forms = await trimmed(batch, drafts[candidate], needs_a_guess=True)
            return replace(weak, fallback=self._answer(forms[0]))
        return weak

    def _answer(self, draft: Draft) -> Answer:
        helpers = tuple(Helper(helper.text) for helper in self.batch.helpers_of(draft))
        return Answer(draft.text, draft.decreases, helpers)

    async def _admitted(self, answer: Answer, tactic: str, seconds: float) -> Attempt | None:
        self.runs += 1
        if self.judge:
            verdict = await self.judge(answer)
        else:
            verdict = await admit(self.verifier, self.program, self.target, answer, seconds=seconds)
        if verdict.status in (Status.ACCEPTED, Status.WAITS):
            return Attempt(answer, verdict, tactic)
        self.refusals += 1
        return None


def _obvious(goal: Goal, candidates: Sequence[Candidate]) -> ObviousBody | None:
    """Return the first, if it is likely enough to go straight to the gate, which saves a run."""
    if not candidates or goal.may_be_vacuous:
        return None
    first = candidates[0]
    is_plain = not any(line.guess or line.helper for line in first.lines)
    has_rivals = any(c.is_lazy or c.tactic != first.tactic for c in candidates)
    body = ObviousBody(Answer(first.body, first.decreases), first.tactic, len(candidates) == 1)
    return body if is_plain and not has_rivals else None


def _nearest(drafts: dict[Candidate, Draft]) -> NearMiss | None:
    tried = [d for c, d in drafts.items() if d.errors and d.is_judged and not c.is_lazy]
    if not tried:
        return None
    draft = min(tried, key=lambda each: len(each.errors))
    return NearMiss(draft.text, tuple(draft.errors), tuple(dict.fromkeys(draft.unmet)))
