"""Bring what Dafny says to its solver into this process, and take the replies back.

Dafny starts a small shell script in the solver's place. The script only copies bytes through two
named pipes, so it runs in the sandbox, and nothing in there can reach the cache.
"""

import asyncio
import contextlib
import errno
import os
import shlex
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from lemmabot.dafny.run.output import DafnyBroke

PING, PONG = b"(get-info :name)\n", b'(:name "Z3")\n'
"""Dafny ends each message with the first, and reads the reply up to the second."""
_MAX_MESSAGE_BYTES = 1024 * 1024 * 1024

Reply = Callable[[bytes], Awaitable[bytes]]
Connect = Callable[[Sequence[str]], AbstractAsyncContextManager[Reply]]
"""Given the arguments with which Dafny started a solver, opens a conversation."""

_GOODBYE = b"(exit)\n"
# Only a `cat` that reached the end of its input says goodbye, so a killed one can be told apart.
_SCRIPT = """#!/bin/sh
case $1 in *version) exec {solver} "$@" ;; esac
PATH=/usr/bin:/bin:$PATH
cd {folder} && mkfifo $$.asks $$.replies && echo "$$ $*" >calls || exit
exec 3<&0
{{ cat && printf '(exit)\\n(get-info :name)\\n'; }} <&3 >$$.asks &
exec cat $$.replies 3<&-
"""
# A relay also dies when Dafny ends or is killed, which then takes no longer than this to show.
_GRACE_SECONDS = 3.0
_PIPE_FLAGS = os.O_NONBLOCK | os.O_NOFOLLOW


@contextlib.asynccontextmanager
async def relay(scratch: Path, solver: str, connect: Connect) -> AsyncIterator[str]:
    """Yield the program to give Dafny as its solver. Raises DafnyBroke if a part of it dies."""
    folder = Path(tempfile.mkdtemp(prefix="solver-", dir=scratch))
    script = folder / "relay"
    script.write_text(_SCRIPT.format(solver=shlex.quote(solver), folder=shlex.quote(str(folder))))
    script.chmod(0o700)
    if not os.access(script, os.X_OK):  # TMPDIR is mounted noexec
        yield solver
        return
    os.mkfifo(folder / "calls")
    try:
        async with _reading(folder / "calls", os.O_RDWR) as calls, asyncio.TaskGroup() as group:
            accepting = group.create_task(_accept(calls, folder, connect))
            yield str(script)
            accepting.cancel()
    except ExceptionGroup as errors:
        first: BaseException = errors
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None


async def _accept(calls: asyncio.StreamReader, folder: Path, connect: Connect) -> None:
    async with asyncio.TaskGroup() as group:
        async for call in calls:
            process, *arguments = call.decode().split()
            group.create_task(_serve(folder / str(int(process)), arguments, connect))


async def _serve(pipes: Path, arguments: Sequence[str], connect: Connect) -> None:
    """Answer one solver's messages in order, and stop at once when Dafny hangs up on it."""
    messages: asyncio.Queue[bytes] = asyncio.Queue()

    async def answer(replies: asyncio.WriteTransport) -> None:
        async with connect(arguments) as reply_to:
            while True:
                replies.write(await reply_to(await messages.get()) + PONG)

    async def listen(asks: asyncio.StreamReader) -> bool:
        with contextlib.suppress(asyncio.IncompleteReadError):
            while not (message := (await asks.readuntil(PING))[: -len(PING)]).endswith(_GOODBYE):
                messages.put_nowait(message)
            return True
        return False

    async with (
        _reading(pipes.with_suffix(".asks"), os.O_RDONLY) as asks,
        _writing(pipes.with_suffix(".replies")) as (replies, is_cut),
        asyncio.TaskGroup() as group,
    ):
        answering, listening = group.create_task(answer(replies)), group.create_task(listen(asks))
        endings: list[asyncio.Future[Any]] = [listening, is_cut]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        said_goodbye = listening.done() and listening.result()
        answering.cancel()
        listening.cancel()
        if not said_goodbye:
            await _give_up()


async def _give_up() -> None:
    """Raise after a moment, since Dafny would wait for a dead relay for ever."""
    await asyncio.sleep(_GRACE_SECONDS)
    raise DafnyBroke(
        "Dafny could not run: the process between it and its solver was killed. Run it again."
    )


@contextlib.asynccontextmanager
async def _reading(pipe: Path, mode: int) -> AsyncIterator[asyncio.StreamReader]:
    reader = asyncio.StreamReader(_MAX_MESSAGE_BYTES)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader),
        os.fdopen(os.open(pipe, mode | _PIPE_FLAGS), "rb", buffering=0),
    )
    with contextlib.closing(transport):
        yield reader


@contextlib.asynccontextmanager
async def _writing(
    pipe: Path,
) -> AsyncIterator[tuple[asyncio.WriteTransport, asyncio.Future[None]]]:
    """Yield the pipe, and a future that is done once nobody reads it."""
    loop = asyncio.get_running_loop()
    is_cut: asyncio.Future[None] = loop.create_future()

    class Watcher(asyncio.Protocol):
        def connection_lost(self, _: Exception | None) -> None:
            is_cut.set_result(None)

    file = os.fdopen(await _open_once_read(pipe), "wb", buffering=0)
    transport, _ = await loop.connect_write_pipe(Watcher, file)
    with contextlib.closing(transport):
        yield transport, is_cut


async def _open_once_read(pipe: Path) -> int:
    """Open a named pipe for writing, which fails until the script has opened it for reading."""
    for _ in range(6000):
        try:
            return os.open(pipe, os.O_WRONLY | _PIPE_FLAGS)
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
            await asyncio.sleep(0.005)
    raise DafnyBroke("Dafny could not run: its solver did not start. Run `lemmabot doctor`.")
