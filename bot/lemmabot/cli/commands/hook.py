"""`lemmabot hook`."""

import asyncio
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.agents.hook import Hook, could_not_run, out_of_time
from lemmabot.agents.protocol import Event, Reply, read_event, written
from lemmabot.agents.session import Sessions
from lemmabot.cache import FolderCache
from lemmabot.cancellation import ending_its_threads
from lemmabot.cli import cause_of
from lemmabot.cli.variables import cache_folder, variable
from lemmabot.config import Config
from lemmabot.git.local import checkout_around
from lemmabot.results import ProofsResult
from lemmabot.tree import FileSelection

SECONDS = 540
"""A minute less than the hosts are told to wait. One that stops waiting tells nobody."""
_GRACE_SECONDS = 10


class _OutOfTime(SystemExit):
    """An exit passes through the event loop and every handler, and ends Dafny on its way."""


def hook(
    timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="Give up after this long, and say so.")
    ] = SECONDS,
) -> None:
    """Guard a coding agent: answer the hook event that its host sends on standard input."""
    event: Event | None = None
    # Always exit with 0: to a host, 1 means "go on" and 2 means "block", whatever happened.
    try:
        with _deadline(timeout + _GRACE_SECONDS):
            event = read_event(sys.stdin.buffer.read())
            folder = Path(variable("CLAUDE_PROJECT_DIR") or event.folder).resolve()
            reply = asyncio.run(_answer(event, checkout_around(folder) or folder, timeout))
    except _OutOfTime:
        reply = Reply(to_person=out_of_time(timeout))
    except Exception as error:
        reply = Reply(to_person=could_not_run(cause_of(error)))
    if reply.to_person:  # some hosts show only this stream
        print(reply.to_person, file=sys.stderr)
    if found := written(reply, event):
        print(json.dumps(found))


async def _answer(event: Event, root: Path, seconds: int) -> Reply:
    sessions = Sessions(FolderCache(cache_folder() / "sessions"))
    with ending_its_threads():
        return await Hook(sessions, _check, seconds).answer(event, root)


async def _check(change: FileSelection, config: Config) -> ProofsResult:
    from lemmabot import pipeline  # most events need no engine, and must be quick
    from lemmabot.cli.settings import local_engine

    engine = local_engine(change.head.root, config, use_model=False)
    return await pipeline.check_proofs(engine, change)


@contextmanager
def _deadline(seconds: int) -> Iterator[None]:
    """Interrupt what the check's own limit cannot, such as a read or a walk of the disk."""

    def expire(*_: object) -> None:
        raise _OutOfTime

    before = signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
