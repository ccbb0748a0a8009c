"""Take jobs up the ladder: all that is free for every target first, and only then the models.

Obvious bodies are judged all at once. The other free steps go through a file in order, so that a
tactic can use the lemma proved just before. Models take minutes, so those targets go side by side.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier, available_cores
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.findings import Level
from lemmabot.gate import Status, is_vacuous
from lemmabot.llm import Allowance
from lemmabot.synthesis.contract_defects import (
    Defect,
    contradictory_preconditions,
    find_defects,
    find_impossibility,
    find_rejection,
)
from lemmabot.synthesis.first_answers import try_first_answers
from lemmabot.synthesis.keep_answer import adopt, circle_among, land_those_waiting, settle
from lemmabot.synthesis.model.feedback import explain, tactics_miss
from lemmabot.synthesis.model.retry_loop import climb
from lemmabot.synthesis.progress import SynthesisContext, TargetProgress, by_file, noting_breakdown
from lemmabot.synthesis.saved_answers import GaveUp, Solved, recall
from lemmabot.synthesis.workspace import Trial
from lemmabot.tactics import SECONDS, solve

TARGETS_AT_ONCE = 4

DefectFinder = Callable[
    [Verifier, Program, Sequence[Declaration]], Awaitable[Mapping[Declaration, Defect]]
]


async def run_ladder(jobs: Sequence[TargetProgress], means: SynthesisContext) -> None:
    """`jobs` are in dependency order."""

    def shares_a_program(job: TargetProgress, earlier: TargetProgress) -> bool:
        return earlier.task.file in job.task.program.files

    def mentions(job: TargetProgress, earlier: TargetProgress) -> bool:
        return earlier.task.declaration in job.task.relies_on

    await try_first_answers(jobs, means)
    await _side_by_side(
        jobs, lambda job: _try_free_steps(job, jobs, means), shares_a_program, available_cores()
    )
    await land_those_waiting(jobs, means)
    unsolved = by_file([job for job in jobs if job.is_open])
    await asyncio.gather(*(_probe_contracts(beside, means) for beside in unsolved.values()))
    still_open = [job for job in jobs if job.is_open]
    await _side_by_side(still_open, lambda job: _ask_models(job, means), mentions, TARGETS_AT_ONCE)
    await land_those_waiting(jobs, means)
    for _ in jobs:
        if not (circle := circle_among(jobs)):
            break
        await _resolve_circle(circle, means)
        await land_those_waiting(jobs, means)


async def _side_by_side(
    jobs: Sequence[TargetProgress],
    step: Callable[[TargetProgress], Awaitable[None]],
    follows: Callable[[TargetProgress, TargetProgress], bool],
    at_once: int,
) -> None:
    slots = asyncio.Semaphore(at_once)

    async def run(job: TargetProgress, after: Sequence[asyncio.Task[None]]) -> None:
        for earlier in after:
            await earlier
        async with slots:
            with job.timed(), noting_breakdown(job):
                await step(job)

    started: dict[TargetProgress, asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as group:
        for job in jobs:
            after = [task for earlier, task in started.items() if follows(job, earlier)]
            started[job] = group.create_task(run(job, after))


async def _try_free_steps(
    job: TargetProgress, jobs: Sequence[TargetProgress], means: SynthesisContext
) -> None:
    clock = Allowance(means.config.budget.target, "target")
    clock = min(clock, means.allowance, key=Allowance.seconds_left)
    for step in (_try_own_body, _try_remembered_body, _try_to_refute, _try_tactics):
        if job.is_open:
            await step(job, means, clock)
    beside = [other for other in jobs if other.task.file == job.task.file]
    # Otherwise each target of a file that does not resolve would find that out for itself.
    if job is beside[0] and job.is_open and len(beside) > 2:
        await _mark_defects(beside, means, find_rejection)


async def _try_own_body(job: TargetProgress, means: SynthesisContext, _: Allowance) -> None:
    """It may verify already. If not, its errors are where the repair starts."""
    if not job.task.is_repair:
        return
    trial = await means.workspace.judge_own_body(job.task)
    if trial.status in (Status.FAILED, Status.REFUSED):
        job.best = explain(trial.admission, trial.before, "")
        job.own_errors = trial.admission.diagnostics
    else:
        await adopt(job, means, trial, None)


async def _try_remembered_body(job: TargetProgress, means: SynthesisContext, _: Allowance) -> None:
    solved = await recall(means.cache, Solved, job.task)
    if solved is None:
        return
    trial = await means.workspace.judge(job.task, solved.answer)
    if trial.status is Status.WAITS and job.task.request.advice:
        return  # the advice may be how to do without the sibling
    await adopt(job, means, trial, solved.level)
    if job.answer:
        job.iterations, job.weak_body = solved.iterations, solved.weak_body


async def _try_to_refute(job: TargetProgress, means: SynthesisContext, _: Allowance) -> None:
    program = means.workspace.program(job.task)
    job.defect = await find_impossibility(means.verifier, program, job.task.within(program))


async def _try_tactics(job: TargetProgress, means: SynthesisContext, clock: Allowance) -> None:
    if job.tactics_tried:
        return  # their only candidate has failed already
    if clock.seconds_left() <= 0:
        job.note = str(clock.out_of_time())
        return
    means.progress(f"{job.task.name}: {Level.TACTIC} tactics")
    program = means.workspace.program(job.task)
    attempt = await solve(
        means.verifier,
        program,
        job.task.within(program),
        errors=job.own_errors if job.task.is_repair else None,
        seconds=min(SECONDS, clock.seconds_left()),
    )
    job.iterations, job.tactics_tried = int(bool(attempt.tried)), attempt.tried
    target = job.task.within(program)
    # The tactics' own probe covers no function, and may have run out of time.
    must_ask = attempt.answer and target.requires and attempt.vacuous is Decision.UNKNOWN
    if attempt.vacuous is Decision.YES or (
        must_ask and await is_vacuous(means.verifier, program, target)
    ):
        job.defect = contradictory_preconditions(job.task.declaration)
        return
    job.weak_body, job.fallback = attempt.weak_body, attempt.fallback
    if attempt.answer and attempt.verdict:
        await settle(
            job, means, Trial(attempt.answer, program, attempt.verdict), Level.TACTIC, clock
        )
    elif near := attempt.nearest:
        job.keep_if_nearest(tactics_miss(near, job.task.declaration))


async def _probe_contracts(jobs: Sequence[TargetProgress], means: SynthesisContext) -> None:
    """`jobs` are those of one file."""
    if means.allowance.seconds_left() > 0:
        means.progress(f"{jobs[0].task.file}: checking that the contracts can be met")
        with noting_breakdown(*jobs):
            await _mark_defects(jobs, means, find_defects)


async def _mark_defects(
    jobs: Sequence[TargetProgress], means: SynthesisContext, find: DefectFinder
) -> None:
    program = means.workspace.program(jobs[0].task)
    by_target = {job.task.within(program): job for job in jobs}
    for target, defect in (await find(means.verifier, program, list(by_target))).items():
        by_target[target].defect = defect


async def _ask_models(
    job: TargetProgress, means: SynthesisContext, forbidden: Sequence[str] = ()
) -> None:
    earlier = await recall(means.cache, GaveUp, job.task)
    if earlier and (means.model is None or earlier.answers(job.task.request)):
        job.iterations, job.note, job.best = earlier.iterations, earlier.note, earlier.best
    elif means.model:
        await climb(job, means, means.model, forbidden)
    if job.fallback and job.is_open:  # it is not remembered, so that a model can still be asked
        await adopt(job, means, await means.workspace.judge(job.task, job.fallback), Level.TACTIC)


async def _resolve_circle(circle: Sequence[TargetProgress], means: SynthesisContext) -> None:
    """Mutual recursion that terminates is a proof. Otherwise one of them has to stand alone."""
    await means.workspace.land_together({job.task: job.answer for job in circle if job.answer})
    if circle[0].task in means.workspace.landed:
        for job in circle:
            job.waits_for = ()
        return
    first, others = circle[0], [job.task.name for job in circle[1:]]
    first.answer, first.level, first.waits_for = None, None, ()
    first.note = f"Its only proof rests on {' and '.join(others)}, which rests on it."
    with first.timed(), noting_breakdown(first):
        await _ask_models(first, means, others)
