"""Find a proof for each target, side by side, and pay for as little as possible.

1. The answers that cost nothing are judged together: a body as it is, a remembered one, an
   obvious one.
2. Contracts that no body can meet are set aside.
3. Tactics get a head start, and then race the models. The first proof wins.
"""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from lemmabot.cancellation import ending_its_threads
from lemmabot.dafny.run.verifier import available_cores
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.errors import LemmabotError
from lemmabot.findings import Level
from lemmabot.gate import Admission, Answer, Limits, Status, vacuous_among
from lemmabot.probes.runner import Prober
from lemmabot.synthesis.context import SynthesisContext
from lemmabot.synthesis.contract_defects import (
    Defect,
    contradictory_preconditions,
    find_defects,
    find_plain_defects,
)
from lemmabot.synthesis.feedback import tactics_miss
from lemmabot.synthesis.model.retry_loop import climb
from lemmabot.synthesis.saved_answers import GaveUp, Solved, load, save
from lemmabot.synthesis.survey import Survey
from lemmabot.synthesis.target import Target, by_file, noting_breakdown
from lemmabot.synthesis.workspace import Trial, own_answer
from lemmabot.tactics import SECONDS, obvious_body, solve, trivial_body

HEAD_START = 8.0
"""Seconds that the tactics have before a model is asked."""
MODELS_AT_ONCE = 16
TACTICS_SECONDS_A_FILE = 400.0
TRIMMING_SECONDS_A_FILE = 25.0
_LEAST_TACTICS_SECONDS = 25.0


class Planner:
    def __init__(self, context: SynthesisContext, survey: Survey) -> None:
        self._context, self._survey, self._workspace = context, survey, context.workspace
        self._prober = Prober(context.verifier, context.verifier.cache)
        # The models' answers need a core too.
        self._searches = max(available_cores() - bool(context.model), 1)
        self._tactics = asyncio.Semaphore(self._searches)
        self._models = asyncio.Semaphore(MODELS_AT_ONCE)
        self._unsearched = Counter[str]()
        self._deadlines: dict[str, float] = {}
        self._trimming = asyncio.Lock()
        self._seconds_trimming = defaultdict[str, float](float)
        self._probed: set[Target] = set()
        self._probing = asyncio.Lock()

    async def solve(self, targets: Sequence[Target]) -> None:
        """Look for a proof of each target. They must be in dependency order."""
        for layer in _layers(targets):
            first = [await self._first_answer(target) for target in layer]
            await asyncio.gather(*map(self._try_first_answer, layer, first))
            left = [target for target in layer if not target.answer]
            in_files = by_file(target for target in left if target.is_open)
            await asyncio.gather(*map(self._set_aside_the_hopeless, in_files.values()))
            self._unsearched = Counter(target.file for target in left if target.is_open)
            async with asyncio.TaskGroup() as group:
                for target in left:
                    group.create_task(self._finish(target))

    async def _first_answer(self, target: Target) -> Solved | None:
        if solved := await load(self._context.cache, Solved, target):
            return solved
        if target.is_repair or target.failure or not target.is_open:
            return None
        with noting_breakdown(target):
            program = self._workspace.for_search(target.program, target)
            if body := await obvious_body(self._context.verifier, program, target.within(program)):
                return Solved(body, Level.TACTIC, 1)
        return None

    async def _try_first_answer(self, target: Target, first: Solved | None) -> None:
        with target.timed(), noting_breakdown(target):
            if target.is_repair and target.is_open and not self._is_sure_to_fail(target):
                trial = await self._workspace.judge(target, own_answer(target), Limits())
                if not self._context.accept(target, trial, None):
                    target.fails_with(trial.admission)
            if first and target.is_open:
                trial = await self._workspace.judge(
                    target, first.answer, Limits(target.resource_limit)
                )
                # The advice may be how to do without the sibling.
                is_unwanted = trial.status is Status.WAITS and target.request.advice
                if not is_unwanted and self._context.accept(target, trial, first.level):
                    target.iterations, target.weak_body = first.iterations, first.weak_body
                elif trial.status is Status.FAILED and not first.answer.body.strip("{}\n "):
                    target.failure = target.failure or trial.admission
        if target.answer:
            await self._remember(target)
            self._show_end(target)

    def _is_sure_to_fail(self, target: Target) -> bool:
        """Return whether its own body failed, and no function under it has got a body since."""
        written = (each for each in self._workspace.admitted if each.is_unwritten_function)
        return bool(target.failure) and not any(t.declaration in target.relies_on for t in written)

    async def _set_aside_the_hopeless(self, targets: Sequence[Target]) -> None:
        """Mark the defects in one file's targets that take little or no time to find."""
        self._context.show_step(f"{targets[0].file}: checking that the contracts can be met")
        with noting_breakdown(*targets):
            await self._survey.look_around(targets)
            if all(target.is_open for target in targets):
                program = self._workspace.for_search(targets[0].program)
                own = {target.within(program): target for target in targets}
                vacuous = await vacuous_among(self._context.verifier, program, list(own))
                _mark(own, {each: contradictory_preconditions(each) for each in vacuous})
                if rest := [each for each in own if each not in vacuous]:
                    _mark(own, await find_plain_defects(self._prober, program, rest))

    async def _finish(self, target: Target) -> None:
        trial = await self._race(target) if target.is_open else None
        with target.timed(), noting_breakdown(target):
            if target.answer:
                await self._remember(target)
            elif target.fallback and target.is_open:  # not remembered, so that a model can be asked
                padded = await self._workspace.judge(target, target.fallback, Limits())
                self._context.accept(target, padded, Level.TACTIC)
            self._show_end(target)
        if trial:  # the tactics trim their own
            with suppress(LemmabotError):  # the proof stands as it is
                await self._trim(target, trial)

    async def _trim(self, target: Target, trial: Trial) -> None:
        """Shorten a model's proof, for as long as the file has time for that."""
        async with self._trimming:
            started, clock = time.monotonic(), self._context.clock_for(target)
            left = TRIMMING_SECONDS_A_FILE - self._seconds_trimming[target.file]
            shorter = await self._workspace.trimmed(
                target, trial.answer, min(left, clock.seconds_left())
            )
            self._seconds_trimming[target.file] += time.monotonic() - started
        if shorter and set(shorter.admission.waits_for) <= set(trial.admission.waits_for):
            self._workspace.keep(target, shorter)
            await self._remember(target)

    async def _race(self, target: Target) -> Trial | None:
        """Run tactics and models until one settles the target. Return a model's winning proof."""
        async with asyncio.TaskGroup() as group:
            tactics = group.create_task(self._try_tactics(target))
            models = group.create_task(self._ask_models(target, tactics))
            await asyncio.wait([tactics, models], return_when=asyncio.FIRST_COMPLETED)
            if not target.is_open:
                tactics.cancel()
                models.cancel()
        return None if models.cancelled() else models.result()

    async def _try_tactics(self, target: Target) -> None:
        try:
            async with self._tactics:
                with target.timed(), noting_breakdown(target), ending_its_threads():
                    if target.is_open and (seconds := self._seconds_for_tactics(target)) > 0:
                        await self._search(target, seconds)
        finally:
            self._unsearched[target.file] -= 1

    def _seconds_for_tactics(self, target: Target) -> float:
        """Share the file's time among its targets. If there is none left, note why."""
        clock, now = self._context.clock_for(target), time.monotonic()
        left = self._deadlines.setdefault(target.file, now + TACTICS_SECONDS_A_FILE) - now
        if clock.seconds_left() <= 0:
            target.note = target.note or str(clock.out_of_time())
        elif left <= 0:
            target.note = target.note or "The tactics' time for this file is spent. Run it again."
        share = max(left * self._searches / self._unsearched[target.file], _LEAST_TACTICS_SECONDS)
        # Where a proof timed out, its variants are slow too, and a model has the better chance.
        most = _LEAST_TACTICS_SECONDS if target.timed_out and self._context.model else SECONDS
        return min(most, share, left, clock.seconds_left())

    async def _search(self, target: Target, seconds: float) -> None:
        self._context.show_step(f"{target.name}: {Level.TACTIC} tactics")
        trials: dict[Answer, Trial] = {}

        async def judge(answer: Answer) -> Admission:
            trials[answer] = await self._workspace.judge(target, answer, Limits())
            return trials[answer].admission

        program = self._workspace.for_search(target.program, target)
        attempt = await solve(
            self._context.verifier,
            program,
            target.within(program),
            errors=target.errors_within(program) if target.is_repair else None,
            seconds=seconds,
            judge=judge,
        )
        target.tactics_tried, target.fallback = attempt.tried, attempt.fallback
        target.weak_body = attempt.weak_body or target.weak_body
        if not target.model_replied:
            target.iterations = int(bool(attempt.tried))
        if attempt.answer:
            self._context.accept(target, trials[attempt.answer], Level.TACTIC)
        elif attempt.nearest:
            target.keep_if_nearest(tactics_miss(attempt.nearest, target.declaration))

    async def _ask_models(self, target: Target, tactics: asyncio.Task[None]) -> Trial | None:
        context = self._context
        earlier = await load(context.cache, GaveUp, target)
        model = None if earlier and earlier.answers(target.request) else context.model
        with noting_breakdown(target):
            head_start = asyncio.wait([tactics], timeout=HEAD_START if model else None)
            # The tactics will not get to them all in time, so the probes are sure to be needed.
            is_crowded = model and self._unsearched[target.file] > 2 * self._searches
            early_probes = [self._probe_contracts(target)] if is_crowded else []
            await asyncio.gather(head_start, *early_probes)
            await self._probe_contracts(target)
            if model and target.is_open:
                async with self._models:
                    with target.timed():
                        if not tactics.done():
                            await self._look_for_a_weak_body(target)
                        return await climb(target, context, model)
        if earlier and target.is_open:
            target.iterations, target.note = earlier.iterations, earlier.note
            target.best = earlier.best
        return None

    async def _probe_contracts(self, target: Target) -> None:
        """Have Dafny look for defects in all the contracts that are still open in its file."""
        async with self._probing:
            if target.is_open and target not in self._probed:
                in_file = by_file(self._workspace.targets)[target.file]
                targets = [each for each in in_file if each.is_open and each not in self._probed]
                program = self._workspace.for_search(target.program)
                own = {each.within(program): each for each in targets}
                if self._context.allowance.seconds_left() > 0:
                    _mark(own, await find_defects(self._prober, program, list(own)))
                self._probed.update(targets)

    async def _look_for_a_weak_body(self, target: Target) -> None:
        """See if a trivial body meets the contract, since a model may win before the tactics do."""
        if not target.is_repair and target.declaration.kind is not DeclarationKind.LEMMA:
            program = self._workspace.for_search(target.program, target)
            found = await trivial_body(self._context.verifier, program, target.within(program))
            target.weak_body = target.weak_body or found

    async def _remember(self, target: Target) -> None:
        if target.answer and target.level:
            solved = Solved(target.answer, target.level, target.iterations, target.weak_body)
            await asyncio.shield(save(self._context.cache, target, solved))

    def _show_end(self, target: Target) -> None:
        if not target.answer:
            outcome = "not proved"
        else:
            how = f"by {target.level}" if target.level else "as it is"
            outcome = f"proved {how}" + "".join(f", if {name} is" for name in target.waits_for)
        if self._context.watcher.on_end:
            self._context.watcher.on_end(f"{target.name}: {outcome}")


def _layers(targets: Sequence[Target]) -> Iterator[list[Target]]:
    """Yield the targets in groups, each after the functions whose bodies its contracts need.

    A lemma or method holds up nobody: its callers see only its contract, and can wait for it later.
    """
    left = list(targets)
    while left:
        unwritten = {target.declaration for target in left if target.is_unwritten_function}
        layer = [target for target in left if unwritten.isdisjoint(target.relies_on)] or left
        yield layer
        left = [target for target in left if target not in layer]


def _mark(targets: Mapping[Declaration, Target], defects: Mapping[Declaration, Defect]) -> None:
    for declaration, defect in defects.items():
        if targets[declaration].is_open:
            targets[declaration].defect = defect
