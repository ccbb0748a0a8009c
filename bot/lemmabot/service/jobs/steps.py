"""Run the `github` package's stages as durable steps. Each returns a `StageResult` as JSON.

A step never raises. DBOS would store the exception's text, which may hold a secret, and would
replay it as another type. So every ending is a value: see `_attempt`.

A job's record holds the `name` of each step that it took, so a new name needs a new FORMAT_VERSION.
"""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable
from functools import partial

import sqlalchemy as sa
import structlog
from dbos import DBOS
from pydantic import BaseModel

from lemmabot.cancellation import ending_its_threads
from lemmabot.dafny.run.process import in_background
from lemmabot.errors import LemmabotError
from lemmabot.github import cleanup, intake, stages
from lemmabot.github.api.client import TryLater
from lemmabot.github.api.webhooks import Event, Json
from lemmabot.github.jobs import CommitJob, StageResult, StopReason
from lemmabot.service import metrics, runtime
from lemmabot.service.jobs.queues import UNFINISHED

PROOFS_NICENESS = 10
"""Behind webhooks, which GitHub will not wait for, and ahead of synthesis."""

OUTAGE_SECONDS = 30
PEER_STOP_SECONDS = 1.25
"""DBOS tells another process of a cancellation within a second."""

_Work = Callable[[], Awaitable[StageResult]]
_CANCELLED = StageResult(outcome="cancelled")
_TIMED_OUT = StageResult(outcome="timed_out", broke=True)
log = structlog.get_logger(__name__)


@DBOS.step(name="decide")
async def run_intake(event: Event) -> Json:
    async def work() -> StageResult:
        async with runtime.current().intake_turns[event.installation]:
            unfinished = await DBOS.list_workflows_async(
                name="job", status=UNFINISHED, workflow_id_prefix=f"{event.lane}/"
            )
            inputs = ((each.workflow_id, each.input) for each in unfinished)
            ids = {CommitJob.model_validate(given["args"][0]): i for i, given in inputs if given}
            plan = await intake.run_intake(runtime.current().host, event, list(ids))
        cancel = tuple(c.model_copy(update={"workflow_id": ids[c.job]}) for c in plan.cancel)
        return StageResult(start=plan.start, cancel=cancel)

    return as_stored(await _attempt("intake", event, work))


@DBOS.step(name="check_proofs", preemptible=True)
async def run_proofs(job: CommitJob) -> Json:
    with contextlib.suppress(OSError):  # mirrors are removed by the time of their last use
        os.utime(runtime.current().host.mirrors / f"{job.repository.id}.git")
    with in_background(PROOFS_NICENESS):
        return await _interruptibly("proofs", stages.proofs_stage, job)


@DBOS.step(name="consult_model", preemptible=True)
async def run_model(job: CommitJob, base_sha: str) -> Json:
    with in_background():
        return await _interruptibly("model", partial(stages.model_stage, base_sha=base_sha), job)


@DBOS.step(name="close_checks")
async def abandon(job: CommitJob, reason: StopReason) -> Json:
    """Close what the job left open, once it can open nothing more."""

    async def work() -> StageResult:
        here = runtime.current()
        stopped = reason is StopReason.FAILED or await here.interrupt(job.id)
        if not stopped and here.settings.database_url:
            await asyncio.sleep(PEER_STOP_SECONDS)
        await cleanup.abandon(here.host, job, reason)
        return StageResult(outcome=reason)

    return as_stored(await _attempt("abandon", job, work))


def as_stored(value: BaseModel) -> Json:
    """Return a value as DBOS keeps it. A result has a `wait` only if it asks for one."""
    stored = value.model_dump(mode="json")
    return {key: item for key, item in stored.items() if (key, item) != ("wait", None)}


async def _interruptibly(name: str, stage: stages.Stage, job: CommitJob) -> Json:
    here = runtime.current()
    attempt = _attempt(name, job, partial(stages.run_stage, stage, here.host, job))
    return as_stored(await here.interruptibly(job.id, attempt) or _CANCELLED)


async def _attempt(stage: str, subject: Event | CommitJob, work: _Work) -> StageResult:
    """Return the work's own result; or one with `wait`, to try again; or one with `broke`."""
    started, result = time.monotonic(), _CANCELLED
    with structlog.contextvars.bound_contextvars(stage=stage, **log_fields(subject)):
        log.info("stage started")
        try:
            async with asyncio.timeout(runtime.current().settings.job_seconds) as limit:
                with ending_its_threads():
                    result = await work()
        except Exception as error:
            result = _TIMED_OUT if limit.expired() else _result_of_error(error)
        finally:
            seconds = time.monotonic() - started
            log.info("stage ended", outcome=result.outcome, seconds=round(seconds, 3))
            metrics.stages.labels(stage, result.outcome).inc()
            metrics.stage_seconds.labels(stage).observe(seconds)
    return result


def _result_of_error(error: Exception) -> StageResult:
    if isinstance(error, TryLater | sa.exc.OperationalError | sa.exc.TimeoutError):
        seconds = error.seconds if isinstance(error, TryLater) else OUTAGE_SECONDS
        log.warning("stage postponed", cause=str(error))
        return StageResult(outcome="postponed", wait=seconds)
    if isinstance(error, LemmabotError):
        log.warning("stage could not run", cause=str(error))
    else:
        log.error("stage crashed", exc_info=error)
    return StageResult(outcome="error", broke=True)


def log_fields(subject: Event | CommitJob) -> Json:
    """Name the delivery and the pull request of an event or a job."""
    return {
        "delivery": subject.delivery,
        "repository": subject.repository and subject.repository.full_name,
        "pull_request": subject.number,
    }
