"""Let Ctrl-C end a search, and still deliver what it has proved."""

import asyncio
import signal
from collections.abc import Awaitable
from typing import TypeVar

from lemmabot.cli.progress import show_line

_T = TypeVar("_T")


async def stopping_at_ctrl_c(work: Awaitable[_T], stop: asyncio.Event) -> _T:
    """Let the first Ctrl-C set `stop`. A second one ends the command, as usual."""
    loop, usual = asyncio.get_running_loop(), signal.getsignal(signal.SIGINT)

    def stop_searching() -> None:
        show_line("Verifying what is proved so far. Press Ctrl-C again to leave it in the cache.")
        stop.set()

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        loop.call_soon_threadsafe(stop_searching)

    if usual is signal.SIG_IGN:
        return await work
    signal.signal(signal.SIGINT, interrupt)
    try:
        return await work
    finally:
        signal.signal(signal.SIGINT, usual)


def status_after(stop: asyncio.Event) -> int | None:
    """Return the exit code of an interrupted command, if this one was."""
    return 128 + signal.SIGINT if stop.is_set() else None
