"""Judge the remembered and the obvious bodies of a file together.

Each run of Dafny reads the whole file, so a run for each target would take quadratic time.
Whatever does not land here takes the ladder by itself.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lemmabot.findings import Level
from lemmabot.gate import Limits, Status
from lemmabot.synthesis.model.feedback import explain
from lemmabot.synthesis.progress import SynthesisContext, TargetProgress, by_file, noting_breakdown
from lemmabot.synthesis.saved_answers import Solved, recall, remember
from lemmabot.synthesis.workspace import Trial
from lemmabot.tactics import SECONDS, obvious_body


@dataclass(frozen=True)
class _FirstAnswer:
    solved: Solved
    last_tactic: str = ""
    """The tactic that wrote it, if the tactics have nothing else to offer."""


async def try_first_answers(jobs: Sequence[TargetProgress], means: SynthesisContext) -> None:
    unwritten = {job.task.declaration for job in jobs}
    independent = [
        job
        for job in jobs
        if job.is_open and not job.task.is_repair and unwritten.isdisjoint(job.task.relies_on)
    ]
    for beside in (group for group in by_file(independent).values() if len(group) > 1):
        started = time.monotonic()
        with noting_breakdown(*beside):
            answers = {job: found for job in beside if (found := await _first_answer(job, means))}
            if len(answers) > 1 and means.allowance.seconds_left() > 0:
                await _land_those_that_verify(answers, means)
        for job in beside:
            job.seconds += (time.monotonic() - started) / len(beside)


async def _first_answer(job: TargetProgress, means: SynthesisContext) -> _FirstAnswer | None:
    if solved := await recall(means.cache, Solved, job.task):
        return _FirstAnswer(solved)
    program = means.workspace.program(job.task)
    if body := await obvious_body(means.verifier, program, job.task.within(program)):
        return _FirstAnswer(Solved(body.answer, Level.TACTIC, 1), body.tactic * body.is_last)
    return None


async def _land_those_that_verify(
    answers: Mapping[TargetProgress, _FirstAnswer], means: SynthesisContext
) -> None:
    trials = await _judged(answers, means)
    for job, trial in trials.items():
        tactic = answers[job].last_tactic
        if tactic and trial.status is Status.FAILED and trial.admission.is_well_formed:
            job.iterations, job.tactics_tried = 1, (tactic,)
            job.best = replace(explain(trial.admission, trial.before, ""), by_tactics=True)
    accepted = {job: answers[job] for job in trials if trials[job].status is Status.ACCEPTED}
    if 0 < len(accepted) < len(answers):
        await _judged(accepted, means)  # now without the others in the file
    for job, first in accepted.items():
        if landed := means.workspace.landed.get(job.task):
            job.answer, job.level = landed.answer, first.solved.level
            job.iterations, job.weak_body = first.solved.iterations, first.solved.weak_body
            means.progress(f"{job.task.name}: verified")
            await remember(means.cache, job.task, first.solved)


async def _judged(
    answers: Mapping[TargetProgress, _FirstAnswer], means: SynthesisContext
) -> dict[TargetProgress, Trial]:
    task = next(iter(answers)).task
    means.progress(f"{task.file}: trying {len(answers)} bodies together")
    seconds = max(min(means.allowance.seconds_left(), SECONDS * len(answers) / 2), 1)
    trials = await means.workspace.land_together(
        {job.task: first.solved.answer for job, first in answers.items()},
        Limits(task.resource_limit, seconds),
    )
    return {job: trials[job.task] for job in answers}
