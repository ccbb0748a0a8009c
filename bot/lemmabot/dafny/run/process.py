"""Start Dafny within limits, and make sure that nothing of it outlives its run.

A solver runs on when Dafny is killed, and Dafny runs on when lemmabot is. So each run is a process
group with a small shell in it, which holds one end of a pipe and kills the group when the other
end closes. That works after `kill -9`, with or without bubblewrap.
"""

import asyncio
import contextlib
import math
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lemmabot.cancellation import end_process_group
from lemmabot.dafny.run.sandbox import Sandbox
from lemmabot.errors import LemmabotError

MAX_OUTPUT_BYTES = 64 * 1024 * 1024
"""For what Dafny prints, and for each file that it writes."""

# Dafny 4 reserves a stack of this size for every core. It is barely touched, but Linux counts it.
_STACK_MB = 256

# The pipe comes in as standard error, since `sh` can name no descriptor above 9.
# A limit cannot be set where the system lacks it, or where a lower one is in force already.
_SUPERVISOR = """
exec 3<&2 2>/dev/null
ulimit -c 0; ulimit -d "$1"; ulimit -f "$2"
[ "$3" = keep-errors ] && exec 2>&1
shift 3
{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &
watcher=$!
"$@" 3<&-
status=$?
{ kill -s KILL "$watcher"; wait "$watcher"; } 2>/dev/null
exit "$status"
"""
_DOTNET = {
    "DOTNET_EnableWriteXorExecute": "0",  # it maps a file far larger than the limit
    "DOTNET_EnableDiagnostics": "0",  # a killed run would leave its debugger's pipes in /tmp
}

_POLL_SECONDS = 0.1

_niceness = ContextVar("niceness", default=0)


@dataclass(frozen=True)
class Completed:
    status: int | None
    """None if the wall clock ran out."""
    output: str


def available_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """Count the cores that this process may use. A container's quota does not show in affinity."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_quotas(cgroups)])


def _quotas(cgroups: Path) -> Iterator[int]:
    """Yield the quotas in whole cores: of each cgroup above this process, and of version 1."""
    own = cgroups
    with contextlib.suppress(OSError):
        own /= Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
    limits = [[group / "cpu.max"] for group in (own, *own.parents) if group.is_relative_to(cgroups)]
    limits.append([cgroups / "cpu/cpu.cfs_quota_us", cgroups / "cpu/cpu.cfs_period_us"])
    for files in limits:
        with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            if quota > 0:
                yield math.ceil(quota / period)


@contextlib.contextmanager
def in_background(niceness: int = 19) -> Iterator[None]:
    """Lower the priority of the runs that are started inside."""
    token = _niceness.set(niceness)
    try:
        yield
    finally:
        _niceness.reset(token)


async def run_process(
    argv: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    sandbox: Sandbox = Sandbox(),  # noqa: B008 (it is frozen)
    on_output: Callable[[str], None] | None = None,
) -> Completed:
    """Run a program to its end. `on_output` gets what it prints, whenever it pauses."""
    # A file, not a pipe: a solver that is left holding a pipe would keep the reader waiting.
    with tempfile.TemporaryFile() as output:
        status = None
        async with start_process(
            argv, folder=folder, environment=environment, sandbox=sandbox, output=output
        ) as process:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    if on_output:
                        await _follow(process, output, on_output)
                    status = await process.wait()
        output.seek(0)
        printed = output.read()
    if len(printed) >= MAX_OUTPUT_BYTES:
        raise LemmabotError(
            f"Dafny printed more than {MAX_OUTPUT_BYTES // 2**20} MiB and was stopped. "
            "Run it by hand to see what it says."
        )
    return Completed(status, printed.decode("utf-8", "replace"))


@contextlib.asynccontextmanager
async def start_process(
    argv: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    sandbox: Sandbox,
    output: IO[bytes] | None = None,
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Start a program, and kill it with all its children on leaving.

    `environment` is all that it gets, and `folder` all that it may write to. Both its streams go
    to `output`. Without one, its standard input and output are pipes.
    """
    memory_kb = (sandbox.memory_mb + _STACK_MB * (os.cpu_count() or 1)) * 1024
    limits = (str(memory_kb), str(MAX_OUTPUT_BYTES // 512))
    priority = ("/usr/bin/nice", "-n", str(_niceness.get())) if _niceness.get() else ()
    # Linux shares the processor between sessions first, so `nice` counts only within one. A session
    # of its own is still worth more where there is a terminal to keep out of Dafny's reach.
    own_session = _has_terminal()
    with _lifeline() as lifeline:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _SUPERVISOR, "lemmabot", *limits, "keep-errors" if output else ""),
            *priority,
            *sandbox.around(argv, folder),
            cwd=folder,
            env={**environment, **_DOTNET},
            stdin=asyncio.subprocess.DEVNULL if output else asyncio.subprocess.PIPE,
            stdout=output or asyncio.subprocess.PIPE,
            stderr=lifeline,
            limit=MAX_OUTPUT_BYTES,
            start_new_session=own_session,
            process_group=None if own_session else 0,
        )
        try:
            yield process
        finally:
            await end_process_group(process, signal.SIGKILL)


async def _follow(
    process: asyncio.subprocess.Process, output: IO[bytes], show: Callable[[str], None]
) -> None:
    shown = size = 0
    while True:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), _POLL_SECONDS)
        has_ended = process.returncode is not None
        earlier, size = size, os.fstat(output.fileno()).st_size
        if size > shown and (has_ended or size == earlier):
            show(os.pread(output.fileno(), size - shown, shown).decode("utf-8", "replace"))
            shown = size
        if has_ended:
            return


def _has_terminal() -> bool:
    try:
        os.close(os.open(os.ctermid(), os.O_RDONLY))
    except OSError:
        return False
    return True


@contextlib.contextmanager
def _lifeline() -> Iterator[int]:
    """The reading end of a pipe that nobody writes to, and that closes with this process."""
    theirs, ours = os.pipe()
    try:
        yield theirs
    finally:
        os.close(theirs)
        os.close(ours)
