"""The chores that every process does beside its jobs: each at start-up, then at its own interval.

Every chore is safe to do twice, so processes need not agree on who does which. One that fails is
logged and tried again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
import structlog

from lemmabot.errors import LemmabotError
from lemmabot.github.api.client import connect
from lemmabot.github.api.missed_webhooks import redeliver_missed
from lemmabot.github.host import Host
from lemmabot.service.jobs import retention, workers
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.database import Database, deployment

REDELIVERY_SECONDS = 300
RETENTION_SECONDS = 3600
BEATS_PER_TIMEOUT = 6

_GITHUB_KEEPS = timedelta(days=3)
_LOOK_BACK = timedelta(minutes=30)
"""GitHub lists a delivery late, and a redelivery can fail too."""

log = structlog.get_logger(__name__)


@dataclass(eq=False)
class Chore:
    name: str
    seconds: float
    work: Callable[[], Awaitable[object]]
    was_tried: bool = False

    async def repeat(self) -> None:
        while True:
            try:
                await self.work()
            except (LemmabotError, OSError, sa.exc.SQLAlchemyError) as error:
                log.warning("chore failed", chore=self.name, cause=str(error))
            except Exception:
                log.exception("chore crashed", chore=self.name)
            self.was_tried = True
            await asyncio.sleep(self.seconds)


def list_chores(
    settings: OperatorSettings, database: Database, host: Host, worker: str, *, webhooks: bool
) -> list[Chore]:
    pulse = workers.Pulse(database, worker, settings.worker_timeout_seconds)
    beat = pulse.timeout / BEATS_PER_TIMEOUT

    async def heartbeat() -> None:
        await pulse.beat()
        # A peer on the same disk removes this folder if it ever takes us for dead.
        (settings.scratch_folder / worker).mkdir(exist_ok=True)

    chores = [
        Chore("heartbeat", beat, heartbeat),
        Chore("identity", REDELIVERY_SECONDS, lambda: _learn_identity(host)),
        Chore("takeover", beat, pulse.adopt_orphans),
        Chore("upgrade", beat, workers.restart_older_jobs),
        Chore(
            "retention",
            RETENTION_SECONDS,
            lambda: retention.remove_old_data(database, settings, worker),
        ),
    ]
    if webhooks:
        chores.append(Chore("redelivery", REDELIVERY_SECONDS, lambda: _redeliver(database, host)))
    return chores


async def _learn_identity(host: Host) -> None:
    """Ask for the App's login, which every job needs. So a wrong key shows at start-up."""
    async with connect(host.app) as client:
        await client.identity()


async def _redeliver(database: Database, host: Host) -> None:
    """Ask GitHub again for what did not arrive since the last time that this was done."""
    now = datetime.now(UTC)
    mark = deployment.c.deliveries_checked_at
    last = await database.transact(lambda connection: connection.scalar(sa.select(mark)))
    since = datetime.fromisoformat(last) - _LOOK_BACK if last else now - _GITHUB_KEEPS
    async with connect(host.app) as client:
        if count := await redeliver_missed(client, since):
            log.info("missed deliveries asked for", count=count)
    await database.execute(deployment.update().values({mark: now.isoformat()}))
