"""Keep a running check's summary current."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from lemmabot.errors import LemmabotError
from lemmabot.github.api.client import Client
from lemmabot.github.checks.runs import CheckRun
from lemmabot.progress import Progress
from lemmabot.report import escape

FIRST_PAUSE_SECONDS = 20.0
LONGEST_PAUSE_SECONDS = 120.0
"""The pauses double up to this, since GitHub allows an App 500 writes an hour."""

log = logging.getLogger(__name__)


@asynccontextmanager
async def showing_progress(
    client: Client, run: CheckRun, progress: Progress
) -> AsyncIterator[None]:
    over = asyncio.Event()
    task = asyncio.create_task(_update_until(over, client, run, progress))
    try:
        yield
        over.set()
        await task  # an update that is under way must not land on top of the verdict
    finally:
        task.cancel()


async def _update_until(
    over: asyncio.Event, client: Client, run: CheckRun, progress: Progress
) -> None:
    pause = FIRST_PAUSE_SECONDS
    while run.conclusion is None:
        with suppress(TimeoutError):
            await asyncio.wait_for(over.wait(), pause)
            return
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        title = f"{progress.done} of {progress.total} runs of Dafny done"
        output = {"title": title, "summary": escape.text(progress.activity[:300]) or "Working."}
        try:
            await client.write("PATCH", f"/check-runs/{run.id}", {"output": output})
        except LemmabotError as error:
            log.info("Progress is no longer shown: %s", error)
            return
