"""Start Dafny, and make sure that nothing of it outlives its run."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Completed:
    status: int | None
    """None if the wall clock ran out."""
    output: str


async def run_process(
    argv: Sequence[str], *, folder: Path, environment: Mapping[str, str], seconds: float
) -> Completed:
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=folder,
        env=environment,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout is not None
    output = bytearray()
    status = None
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while chunk := await process.stdout.read(1 << 16):
                    output += chunk
                status = await process.wait()
    finally:
        # A solver runs on when Dafny is killed, so the whole group goes.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
    return Completed(status, output.decode("utf-8", "replace"))
