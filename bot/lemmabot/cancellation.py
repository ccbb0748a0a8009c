"""Stop the threads and processes of work that nobody waits for any more.

Python cannot stop a thread, so long work calls `checkpoint` now and then.
"""

import asyncio
import os
import signal
import threading
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

_T = TypeVar("_T")
_over: ContextVar[threading.Event | None] = ContextVar("over", default=None)


class Abandoned(BaseException):
    """Ends a thread whose task was cancelled. Nothing is left to catch it."""


@contextmanager
def ending_its_threads() -> Iterator[None]:
    """Once this block is left, each thread that it started stops at its next checkpoint."""
    over = threading.Event()
    token = _over.set(over)
    try:
        yield
    finally:
        over.set()
        _over.reset(token)


def checkpoint() -> None:
    if (over := _over.get()) and over.is_set():
        raise Abandoned


async def end_process_group(process: asyncio.subprocess.Process, ending: signal.Signals) -> None:
    """Signal a process and its children. Wait even if cancelled, so that its pipes get closed."""
    # macOS answers "not permitted" for a group whose members have all ended.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, ending)
    await _reap(process)


async def _reap(process: asyncio.subprocess.Process) -> None:
    if process.stdin:
        process.stdin.close()
    try:
        await process.communicate()
    except asyncio.CancelledError:
        await _reap(process)
        raise


@asynccontextmanager
async def running(work: Awaitable[_T]) -> AsyncIterator[Awaitable[_T]]:
    """Start `work`, and end it if the block does not wait for it."""
    task = asyncio.ensure_future(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def until(stop: asyncio.Event, work: Awaitable[_T]) -> _T | None:
    """Return what `work` gives; or cancel it when `stop` is set, and return None."""
    task, waiting = asyncio.ensure_future(work), asyncio.ensure_future(stop.wait())
    async with running(task), running(waiting):
        if not stop.is_set():
            await asyncio.wait([task, waiting], return_when=asyncio.FIRST_COMPLETED)
        return task.result() if task.done() else None
