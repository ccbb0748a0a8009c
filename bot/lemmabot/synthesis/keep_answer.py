"""Turn an answer that the gate admitted into a job's result, and finish those that waited."""

from collections.abc import Sequence

from lemmabot.findings import Level
from lemmabot.gate import Status
from lemmabot.llm import Allowance
from lemmabot.synthesis.progress import SynthesisContext, TargetProgress, by_file, noting_breakdown
from lemmabot.synthesis.saved_answers import Solved, remember
from lemmabot.synthesis.trimming import drop_needless_assertions
from lemmabot.synthesis.workspace import Trial

_PROVED = (Status.ACCEPTED, Status.WAITS)


async def settle(
    job: TargetProgress, means: SynthesisContext, trial: Trial, level: Level, clock: Allowance
) -> Trial:
    """Drop needless assertions from a proved body, add it to the workspace, and cache it."""
    if trial.status in _PROVED:
        if level is not Level.TACTIC:  # the tactics trim their own, in one batch
            trial = await drop_needless_assertions(means.workspace, job.task, trial, clock)
        trial = await adopt(job, means, trial, level)
    if job.answer:
        solved = Solved(job.answer, level, job.iterations, job.weak_body)
        await remember(means.cache, job.task, solved)
    return trial


async def adopt(
    job: TargetProgress, means: SynthesisContext, trial: Trial, level: Level | None
) -> Trial:
    trial = await means.workspace.land(job.task, trial)
    proved = trial.status in _PROVED
    job.answer, job.level = (trial.answer, level) if proved else (None, None)
    job.waits_for = trial.admission.waits_for if proved else ()
    if trial.status is Status.ACCEPTED:
        means.progress(f"{job.task.name}: verified")
    return trial


async def land_those_waiting(jobs: Sequence[TargetProgress], means: SynthesisContext) -> None:
    """Judge again each answer whose siblings have been proved since."""
    while ready := [job for job in jobs if _is_ready(job, means)]:
        for job in ready:
            assert job.answer is not None
            waited_for = job.waits_for
            with job.timed(), noting_breakdown(job):
                await adopt(
                    job, means, await means.workspace.judge(job.task, job.answer), job.level
                )
            if job.waits_for == waited_for:
                return  # no progress: Dafny could not run, or the name means another


def circle_among(jobs: Sequence[TargetProgress]) -> list[TargetProgress]:
    """Jobs of one file whose answers wait for nothing but each other."""
    for beside in by_file(jobs).values():
        waiting = [job for job in beside if job.answer and job.waits_for]
        while True:
            names = {job.task.name for job in waiting}
            needed = {name for job in waiting for name in job.waits_for}
            inside = [j for j in waiting if names >= set(j.waits_for) and j.task.name in needed]
            if inside == waiting:
                break
            waiting = inside
        if waiting:
            return waiting
    return []


def _is_ready(job: TargetProgress, means: SynthesisContext) -> bool:
    files = job.task.program.files
    proved = {task.name for task in means.workspace.landed if task.file in files}
    return job.answer is not None and bool(job.waits_for) and proved >= set(job.waits_for)
