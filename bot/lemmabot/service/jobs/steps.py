"""Call the `github` package's entry points as durable steps.

A step never raises. DBOS would store the exception's text, which may hold a secret, and would
replay it as another type. So every ending is a value: see `_attempt`.
"""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any

import sqlalchemy as sa
import structlog
from dbos import DBOS

from lemmabot.cancellation import ending_its_threads
from lemmabot.dafny.run.process import in_background
from lemmabot.errors import LemmabotError
from lemmabot.github import entry
from lemmabot.github.api.client import TryLater
from lemmabot.github.jobs import StopReason
from lemmabot.service import metrics, runtime
from lemmabot.service.jobs.queues import UNFINISHED

Json = dict[str, Any]

PROOFS_NICENESS = 10
"""Behind webhooks, which GitHub will not wait for, and ahead of synthesis."""
OUTAGE_SECONDS = 30
PEER_STOP_SECONDS = 1.25
"""DBOS tells another process of a cancellation within a second."""

log = structlog.get_logger(__name__)


@DBOS.step(name="decide")
async def decide(event: Json) -> Json:
    """Which of the lane's jobs to stop, and which to start."""

    async def work() -> Json:
        async with runtime.current().intake_turns[event["installation"]]:
            unfinished = await DBOS.list_workflows_async(
                name="job", status=UNFINISHED, workflow_id_prefix=f"{event['lane']}/"
            )
            jobs = {work.workflow_id: work.input["args"][0] for work in unfinished if work.input}
            plan = await entry.intake(runtime.current().host, event, list(jobs.values()))
        workflow_ids = {job["id"]: workflow_id for workflow_id, job in jobs.items()}
        cancel = [{**c, "workflow_id": workflow_ids[c["job"]["id"]]} for c in plan["cancel"]]
        return {"outcome": "done", "cancel": cancel, "start": plan["start"]}

    return await _attempt("intake", event, work)


@DBOS.step(name="check_proofs", preemptible=True)
async def check_proofs(job: Json) -> Json:
    host = runtime.current().host
    with contextlib.suppress(OSError):  # mirrors are removed by the time of their last use
        os.utime(host.mirrors / f"{job['repository']['id']}.git")
    with in_background(PROOFS_NICENESS):
        return await _stage("proofs", job, lambda: entry.run_proofs(host, job))


@DBOS.step(name="consult_model", preemptible=True)
async def consult_model(job: Json, handoff: Json) -> Json:
    host = runtime.current().host
    with in_background():
        return await _stage("model", job, lambda: entry.run_model(host, job, handoff))


@DBOS.step(name="close_checks")
async def close_checks(job: Json, reason: str) -> Json:
    """Close what the job left open, once it can open nothing more."""

    async def work() -> Json:
        here = runtime.current()
        stopped = reason == StopReason.FAILED or await here.interrupt(job["id"])
        if not stopped and here.settings.database_url:
            await asyncio.sleep(PEER_STOP_SECONDS)
        await entry.abandon(here.host, job, reason)
        return {"outcome": reason}

    return await _attempt("abandon", job, work)


async def _stage(name: str, job: Json, work: Callable[[], Awaitable[Json]]) -> Json:
    result = await runtime.current().interruptibly(job["id"], _attempt(name, job, work))
    return result or {"outcome": "cancelled"}


async def _attempt(stage: str, subject: Json, work: Callable[[], Awaitable[Json]]) -> Json:
    """The work's own result; or one with `wait`, to try again; or one with `broke`."""
    started = time.monotonic()
    result: Json = {"outcome": "cancelled"}
    with structlog.contextvars.bound_contextvars(stage=stage, **log_fields(subject)):
        log.info("stage started")
        try:
            async with asyncio.timeout(runtime.current().settings.job_seconds) as limit:
                with ending_its_threads():
                    result = await work()
        except Exception as error:
            result = {"outcome": "timed_out", "broke": True} if limit.expired() else _ending(error)
        finally:
            seconds = time.monotonic() - started
            log.info("stage ended", outcome=result["outcome"], seconds=round(seconds, 3))
            metrics.stages.labels(stage, result["outcome"]).inc()
            metrics.stage_seconds.labels(stage).observe(seconds)
    return result


def _ending(error: Exception) -> Json:
    if isinstance(error, TryLater | sa.exc.OperationalError | sa.exc.TimeoutError):
        seconds = error.seconds if isinstance(error, TryLater) else OUTAGE_SECONDS
        log.warning("stage postponed", cause=str(error))
        return {"outcome": "postponed", "wait": seconds}
    if isinstance(error, LemmabotError):
        log.warning("stage could not run", cause=str(error))
    else:
        log.error("stage crashed", exc_info=error)
    return {"outcome": "error", "broke": True}


def log_fields(subject: Json) -> Json:
    """Name the delivery and the pull request of an event or a job."""
    return {
        "delivery": subject["delivery"],
        "repository": (subject["repository"] or {}).get("full_name"),
        "pull_request": subject["number"],
    }
