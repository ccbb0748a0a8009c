"""The durable workflows: from a stored delivery to finished checks.

    intake(event)   decides, then starts `job`s and replaces superseded ones by `abandon`
    job(job)        holds its pull request's lane while `proofs` and then `model` run

Bodies are replayed after a crash, so they do nothing but call steps and enqueue. Changing the
order of those calls needs a new FORMAT_VERSION.
"""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from dbos import DBOS

from lemmabot.github.jobs import StopReason
from lemmabot.service import runtime
from lemmabot.service.jobs import steps
from lemmabot.service.jobs.queues import Queue, enqueue, free_slot, placed
from lemmabot.service.jobs.steps import Json

MOST_TRIES = 100
LONGEST_PAUSE_SECONDS = 900
"""Together these sit out an outage of about a day."""

MOST_RESTARTS = 20
"""A stage that was running at this many crashes is taken for their cause."""

RESULT_POLL_SECONDS = 0.1


def submit(event: Json) -> None:
    """When this returns, the delivery is stored. A second copy of it changes nothing."""
    with placed(Queue.INTAKE, event["lane"], f"delivery/{event['delivery']}"):
        DBOS.enqueue_workflow(Queue.INTAKE.value, intake, event)


@DBOS.workflow(name="intake", max_recovery_attempts=None)
async def intake(event: Json) -> None:
    plan = await _patiently(lambda _: steps.decide(event))
    for superseded in plan.get("cancel", ()):
        old, workflow_id = superseded["job"], superseded["workflow_id"]
        await DBOS.cancel_workflows_async([workflow_id], cancel_children=True)
        closing = f"{workflow_id}/abandon"
        await enqueue(Queue.JOBS, old["lane"], closing, abandon, old, superseded["reason"])
    for new in plan.get("start", ()):
        await enqueue(Queue.JOBS, new["lane"], new["id"], run_job, new)
    free_slot(Queue.INTAKE)


@DBOS.workflow(name="job", max_recovery_attempts=None)
async def run_job(job: Json) -> None:
    result = await _patiently(lambda tries: _run_stage(Queue.PROOFS, tries, proofs, job))
    if result.get("next"):
        handoff = result
        result = await _patiently(lambda tries: _run_stage(Queue.MODEL, tries, model, job, handoff))
    if result.get("broke"):
        await _patiently(lambda _: steps.close_checks(job, StopReason.FAILED.value))
    free_slot(Queue.JOBS)


@DBOS.workflow(name="abandon", max_recovery_attempts=None)
async def abandon(job: Json, reason: str) -> None:
    """A cancelled workflow can take no more steps, so another closes its checks."""
    await _patiently(lambda _: steps.close_checks(job, reason))
    free_slot(Queue.JOBS)


@DBOS.workflow(name="proofs", max_recovery_attempts=MOST_RESTARTS)
async def proofs(job: Json) -> Json:
    result = await steps.check_proofs(job)
    free_slot(Queue.PROOFS)
    return result


@DBOS.workflow(name="model", max_recovery_attempts=MOST_RESTARTS)
async def model(job: Json, handoff: Json) -> Json:
    result = await steps.consult_model(job, handoff)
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
    tries: int,
    stage: Callable[..., Coroutine[Any, Any, Json]],
    job: Json,
    *arguments: Json,
) -> Json:
    stage_id = f"{DBOS.workflow_id}/{queue}-{tries}"
    handle = await enqueue(queue, str(job["installation"]), stage_id, stage, job, *arguments)
    try:
        with runtime.current().only_waiting():
            result: Json = await handle.get_result(polling_interval_sec=RESULT_POLL_SECONDS)
    except Exception:  # out of restarts, or cancelled; a replay raises this as another type
        return {"broke": True}
    return result


async def _patiently(attempt: Callable[[int], Awaitable[Json]]) -> Json:
    """Repeat an attempt that asks to wait. The waiting is durable, and holds no worker's slot."""
    for tries in range(MOST_TRIES):
        result = await attempt(tries)
        if "wait" not in result:
            return result
        with runtime.current().only_waiting():
            await DBOS.sleep_async(max(result["wait"], min(2**tries, LONGEST_PAUSE_SECONDS)))
    return {"broke": True}
