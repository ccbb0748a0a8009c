"""Remove what nobody has used for LEMMABOT_RETENTION_DAYS, and what dead workers left behind."""

import asyncio
import contextlib
import shutil
from collections.abc import Iterable, Set
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dbos import DBOS

from lemmabot.service.jobs.queues import FINISHED, list_work
from lemmabot.service.jobs.workers import living_workers
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.database import Database, cache_entries, spending

_BATCH = 500


async def remove_old_data(database: Database, settings: OperatorSettings, worker: str) -> None:
    cutoff = datetime.now(UTC) - timedelta(days=settings.retention_days)
    before = cutoff.isoformat()
    while old := await list_work(status=FINISHED, completed_before=before, limit=_BATCH):
        await DBOS.delete_workflows_async([work.workflow_id for work in old])
    await database.execute(cache_entries.delete().where(cache_entries.c.last_used < cutoff.date()))
    await database.execute(spending.delete().where(spending.c.day < cutoff.date()))
    await asyncio.to_thread(_remove_unused, settings.cache_folder.glob("*/*/*"), cutoff)
    await asyncio.to_thread(_remove_unused, settings.mirrors_folder.glob("*.git"), cutoff)
    # Folders are listed first, because a worker signs on before it makes its folder.
    folders = await asyncio.to_thread(list, settings.scratch_folder.glob("*"))
    living = await database.transact(living_workers)
    await asyncio.to_thread(_remove_orphaned, folders, living | {worker})


def _remove_unused(paths: Iterable[Path], cutoff: datetime) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError):  # a peer on the same disk was first
            if path.stat().st_mtime >= cutoff.timestamp():
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _remove_orphaned(folders: Iterable[Path], living: Set[str]) -> None:
    for folder in folders:
        if folder.name not in living:
            shutil.rmtree(folder, ignore_errors=True)
