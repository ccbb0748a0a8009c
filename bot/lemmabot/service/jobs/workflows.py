"""The durable workflows: from a stored delivery to finished checks.

    intake(event)   decides, then starts `job`s and replaces superseded ones by `abandon`
    job(job)        holds its pull request's lane while `proofs` and then `model` run

Arguments and results are stored as JSON, and each body first reads them into typed values.
Bodies are replayed after a crash, so they do nothing but call steps and enqueue. Changing the
order of those calls needs a new FORMAT_VERSION.
"""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from dbos import DBOS

from lemmabot.github.api.webhooks import Event, Json
from lemmabot.github.jobs import CommitJob, StageResult, StopReason
from lemmabot.service import runtime
from lemmabot.service.jobs import steps
from lemmabot.service.jobs.queues import Queue, enqueue, free_slot, placed
from lemmabot.service.jobs.steps import as_stored

MOST_TRIES = 100
LONGEST_PAUSE_SECONDS = 900
"""Together these sit out an outage of about a day."""

MOST_RESTARTS = 20
"""A stage that was running at this many crashes is taken for their cause."""

RESULT_POLL_SECONDS = 0.1


def submit(event: Event) -> None:
    """Store a delivery. A second copy of it changes nothing."""
    with placed(Queue.INTAKE, event.lane, f"delivery/{event.delivery}"):
        DBOS.enqueue_workflow(Queue.INTAKE.value, intake, as_stored(event))


@DBOS.workflow(name="intake", max_recovery_attempts=None)
async def intake(event: Json) -> None:
    plan = await _patiently(lambda _: steps.run_intake(Event.model_validate(event)))
    for old in plan.cancel:
        await DBOS.cancel_workflows_async([old.workflow_id], cancel_children=True)
        closing, arguments = f"{old.workflow_id}/abandon", (as_stored(old.job), old.reason.value)
        await enqueue(Queue.JOBS, old.job.lane, closing, abandon, *arguments)
    for new in plan.start:
        await enqueue(Queue.JOBS, new.lane, new.id, run_job, as_stored(new))
    free_slot(Queue.INTAKE)


@DBOS.workflow(name="job", max_recovery_attempts=None)
async def run_job(stored: Json) -> None:
    job = CommitJob.model_validate(stored)
    result = await _patiently(partial(_run_stage, Queue.PROOFS, proofs, job, ()))
    if result.next:
        result = await _patiently(partial(_run_stage, Queue.MODEL, model, job, (result,)))
    if result.broke:
        await _patiently(lambda _: steps.abandon(job, StopReason.FAILED))
    free_slot(Queue.JOBS)


@DBOS.workflow(name="abandon", max_recovery_attempts=None)
async def abandon(job: Json, reason: str) -> None:
    """Close the checks of a cancelled job, whose own workflow can take no more steps."""
    await _patiently(lambda _: steps.abandon(CommitJob.model_validate(job), StopReason(reason)))
    free_slot(Queue.JOBS)


@DBOS.workflow(name="proofs", max_recovery_attempts=MOST_RESTARTS)
async def proofs(job: Json) -> Json:
    result = await steps.run_proofs(CommitJob.model_validate(job))
    free_slot(Queue.PROOFS)
    return result


@DBOS.workflow(name="model", max_recovery_attempts=MOST_RESTARTS)
async def model(job: Json, from_proofs: Json) -> Json:
    base_sha = StageResult.model_validate(from_proofs).base_sha
    result = await steps.run_model(CommitJob.model_validate(job), base_sha)
    free_slot(Queue.MODEL)
    return result


RESTARTABLE: dict[str, Callable[..., Coroutine[Any, Any, None]]] = {
    "intake": intake,
    "job": run_job,
    "abandon": abandon,
}
"""The workflows that an upgrade starts again from their arguments. A job starts its own stages."""


async def _run_stage(
    queue: Queue,
    stage: Callable[..., Coroutine[Any, Any, Json]],
    job: CommitJob,
    earlier: Sequence[StageResult],
    tries: int,
) -> Json:
    stage_id, arguments = f"{DBOS.workflow_id}/{queue}-{tries}", map(as_stored, (job, *earlier))
    handle = await enqueue(queue, str(job.installation), stage_id, stage, *arguments)
    try:
        with runtime.current().only_waiting():
            result: Json = await handle.get_result(polling_interval_sec=RESULT_POLL_SECONDS)
    except Exception:  # out of restarts, or cancelled; a replay raises this as another type
        return as_stored(StageResult(broke=True))
    return result


async def _patiently(attempt: Callable[[int], Awaitable[Json]]) -> StageResult:
    """Repeat an attempt that asks to wait. The waiting is durable, and holds no worker's slot."""
    for tries in range(MOST_TRIES):
        result = StageResult.model_validate(await attempt(tries))
        if result.wait is None:
            return result
        with runtime.current().only_waiting():
            await DBOS.sleep_async(max(result.wait, min(2**tries, LONGEST_PAUSE_SECONDS)))
    return StageResult(broke=True)
