"""Know which processes are alive, and take over the jobs of those that are not.

Each process stores when its heartbeat expires, by the database's clock, so the workers' own clocks
need not agree. A worker that was only frozen finishes its step and is then fenced off by DBOS.
"""

import math
import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
import structlog
from dbos import DBOS

from lemmabot.service.jobs import workflows
from lemmabot.service.jobs.queues import UNFINISHED, Queue, enqueue, list_work
from lemmabot.service.storage.database import FORMAT_VERSION, Database, heartbeats

log = structlog.get_logger(__name__)


def renew_heartbeat(connection: sa.Connection, worker: str, seconds: float) -> None:
    expired = heartbeats.c.alive_until < _now(connection)
    connection.execute(heartbeats.delete().where((heartbeats.c.worker == worker) | expired))
    connection.execute(
        heartbeats.insert().values(worker=worker, alive_until=_now(connection) + seconds)
    )


def sign_off(connection: sa.Connection, worker: str) -> None:
    connection.execute(heartbeats.delete().where(heartbeats.c.worker == worker))


def living_workers(connection: sa.Connection) -> set[str]:
    alive = heartbeats.c.alive_until >= _now(connection)
    return set(connection.scalars(sa.select(heartbeats.c.worker).where(alive)))


@dataclass(eq=False)
class Pulse:
    """This process's own heartbeat, and its watch on the others'."""

    database: Database
    worker: str
    timeout: float
    _last_missed: float = -math.inf

    async def beat(self) -> None:
        try:
            await self.database.transact(lambda c: renew_heartbeat(c, self.worker, self.timeout))
        except sa.exc.SQLAlchemyError:
            self._last_missed = time.monotonic()
            raise

    async def adopt_orphans(self) -> None:
        # Jobs are listed first. A worker that starts between the two reads then owns none of them.
        running = await list_work(status="PENDING", app_version=str(FORMAT_VERSION))
        owners = {work.executor_id for work in running if work.executor_id} - {self.worker}
        dead = sorted(owners - await self.database.transact(living_workers))
        # After an outage of the database everybody looks dead, until each has had time to beat.
        if dead and time.monotonic() - self._last_missed > self.timeout:
            adopted = await DBOS.recover_workflows_async(dead)
            log.info("jobs taken over", workers=dead, count=len(adopted))


async def restart_older_jobs() -> None:
    """Start an older version's jobs again, since their recorded steps may not fit this one's.

    The cache keeps that from costing anything twice. The copy is stored before the original is
    cancelled, and under a fixed ID, so a crash or a peer doing the same loses nothing.
    """
    older = [str(version) for version in range(FORMAT_VERSION)]
    for work in await DBOS.list_workflows_async(status=UNFINISHED, app_version=older):
        if work.name in workflows.RESTARTABLE and work.input:
            await enqueue(
                Queue(str(work.queue_name)),
                str(work.queue_partition_key),
                f"{work.workflow_id}+v{FORMAT_VERSION}",
                workflows.RESTARTABLE[work.name],
                *work.input["args"],
            )
            log.info("job upgraded", job=work.workflow_id)
        await DBOS.cancel_workflow_async(work.workflow_id)


def _now(connection: sa.Connection) -> sa.ColumnElement[Any]:
    if connection.dialect.name == "sqlite":
        return sa.literal(time.time())
    return sa.extract("epoch", sa.func.clock_timestamp())
