"""Have Dafny try a queue of candidates in few runs, and put the best through the gate."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace

from lemmabot.gate import Admission, Answer, Helper, Status
from lemmabot.tactics.batch import Batch, Draft, State
from lemmabot.tactics.candidate import Candidate, Confidence, Line, measure_of
from lemmabot.tactics.joining import joined_proof
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.trimming import trimmed

_MOST_ROUNDS = 20
_MOST_REFUSALS = 4
_MOST_RETRIED = 4
_SECONDS_TO_MAKE_A_GROUP = 5

Judge = Callable[[Answer], Awaitable[Admission]]
Queue = Iterator[Candidate | None]
"""None says that those before it are to be tried before any more are made."""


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
    """A body that ignores its inputs or makes something up, and yet verifies."""
    fallback: Answer | None = None
    """Under a weak contract, a body that does all that it describes. The gate has not seen it."""
    nearest: NearMiss | None = None
    tried: tuple[str, ...] = ()
    """The tactics whose candidates Dafny saw."""
    runs: int = 0


class Deadline:
    """Shares out the time: 70% to the search, 15% to trimming, and the rest to the gate."""

    def __init__(self, seconds: float) -> None:
        start = time.monotonic()
        self.for_search, self.for_trimming = start + seconds * 0.7, start + seconds * 0.85


class Search:
    def __init__(self, batch: Batch, judge: Judge, deadline: Deadline) -> None:
        self._batch, self._judge, self._deadline = batch, judge, deadline
        self._drafts: dict[Candidate, Draft] = {}
        self._refused: list[Answer] = []
        self._judged: list[Candidate] = []

    async def at_the_gate(self, candidate: Candidate) -> Attempt | None:
        """Skip the search for a candidate that is likely to pass, which saves a run."""
        self._judged.append(candidate)
        return await self._admitted(Answer(as_text(candidate.lines)), candidate)

    async def run(self, queue: Queue, group: int, *, is_proof: bool) -> Attempt:
        """Let `group` more candidates join at each round. Lazy ones come first, and do not count.

        `is_proof` says that they compute nothing, so that two can be joined.
        """
        batch, until, may_retry = self._batch, self._deadline.for_search, is_proof
        for _ in range(_MOST_ROUNDS):
            newcomers = await asyncio.to_thread(_next_group, queue, group, until)
            joined = joined_proof(self._drafts.values()) if is_proof else None
            if joined and not any(line.is_given for line in joined.lines):
                newcomers.append(joined)
            self._drafts |= {c: batch.add(c.lines) for c in newcomers if c not in self._drafts}
            if may_retry and not self._open():
                may_retry = False
                batch.retry([d for d in self._drafts.values() if d.is_undecided][:_MOST_RETRIED])
            if not self._open() or time.monotonic() >= until:
                break
            await batch.run(until, self._open())
            if attempt := await self._conclusion():
                return attempt
        return self.miss()

    def miss(self) -> Attempt:
        """Return what there is to say when nothing was admitted."""
        failed = [d for c, d in self._drafts.items() if d.errors and d.is_judged and not c.is_lazy]
        best = min(failed, key=lambda draft: len(draft.errors), default=None)
        nearest = NearMiss(best.text, tuple(best.errors), tuple(best.unmet)) if best else None
        tried = tuple(dict.fromkeys(each.tactic for each in (*self._drafts, *self._judged)))
        return Attempt(nearest=nearest, tried=tried, runs=self._batch.runs + len(self._refused))

    def _open(self) -> list[Draft]:
        return [draft for draft in self._drafts.values() if self._batch.is_open(draft)]

    async def _conclusion(self) -> Attempt | None:
        """Take the first that is proved, of those that keep most of the person's steps."""
        drafts = self._drafts
        proved = [candidate for candidate, draft in drafts.items() if self._batch.is_proved(draft)]
        proved.sort(
            key=lambda each: -sum(line.is_given and line.guess for line in drafts[each].lines)
        )
        lazy = [candidate for candidate in proved if candidate.is_lazy]
        undecided = [c for c, draft in drafts.items() if c.is_lazy and draft.state is State.OPEN]
        for candidate in (each for each in proved if each not in self._judged):
            is_due = candidate.confidence == Confidence.IMPLIED or not (lazy or undecided)
            may_be_judged = is_due and len(self._refused) < _MOST_REFUSALS
            if may_be_judged and (attempt := await self._put_to_the_gate(candidate)):
                return attempt
        if not lazy or any(each.confidence == Confidence.PADDED for each in undecided):
            return None
        laziest = drafts[min(lazy, key=lambda each: each.confidence)]
        padded = [drafts[each] for each in lazy if each.confidence == Confidence.PADDED]
        fallback = (await self._answers(padded[0]))[0] if padded else None
        return replace(self.miss(), nearest=None, weak_body=laziest.text, fallback=fallback)

    async def _put_to_the_gate(self, candidate: Candidate) -> Attempt | None:
        """A refusal can take a call out of a draft. It may then be proved again, and come back."""
        batch, draft = self._batch, self._drafts[candidate]
        for answer in await self._answers(draft) if batch.is_proved(draft) else ():
            if batch.is_proved(draft) and (attempt := await self._admitted(answer, candidate)):
                return attempt
        self._judged += [candidate] if batch.is_proved(draft) else []
        return None

    async def _answers(self, draft: Draft) -> list[Answer]:
        """Return the draft and its helpers in ever less trimmed forms."""
        batch, until = self._batch, self._deadline.for_trimming
        forms = {draft: await trimmed(batch, draft, until)}
        while untrimmed := [
            helper
            for helper in batch.called_by([line for each in forms.values() for line in each[1]])
            if helper not in forms
        ]:
            forms[untrimmed[0]] = await trimmed(batch, untrimmed[0], until)
        answers = (self._answer({d: each[n] for d, each in forms.items()}) for n in (0, 1))
        return list(dict.fromkeys(answers))

    def _answer(self, lines: dict[Draft, list[Line]]) -> Answer:
        (_, body), *helpers = lines.items()
        texts = (self._batch.header(draft, own) + as_text(own) for draft, own in helpers)
        return Answer(as_text(body), measure_of(body), tuple(map(Helper, texts)))

    async def _admitted(self, answer: Answer, candidate: Candidate) -> Attempt | None:
        if answer in self._refused:
            return None
        verdict = await self._judge(answer)
        if verdict.status not in (Status.ACCEPTED, Status.WAITS):
            self._refused.append(answer)
            self._batch.forbid(
                name.rpartition(".")[2] for r in verdict.refusals for name in r.calls
            )
            return None
        so_far = self.miss()
        return Attempt(answer, verdict, candidate.tactic, tried=so_far.tried, runs=so_far.runs + 1)


def _next_group(queue: Queue, size: int, until: float) -> list[Candidate]:
    """Make the next candidates, and fewer of them if that is slow."""
    group: list[Candidate] = []
    pause = time.monotonic() + _SECONDS_TO_MAKE_A_GROUP
    for candidate in queue:
        group += filter(None, [candidate])
        is_full = candidate is None or sum(not each.is_lazy for each in group) == size
        if time.monotonic() >= until or (group and (is_full or time.monotonic() >= pause)):
            break
    return group
