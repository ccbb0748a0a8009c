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
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from lemmabot.dafny.run.sandbox import Sandbox
from lemmabot.errors import LemmabotError

MAX_OUTPUT_BYTES = 64 * 1024 * 1024
"""For what Dafny prints, and for each file that it writes."""

# Dafny 4 reserves a stack of this size for every core. It is barely touched, but Linux counts it.
_STACK_MB = 256

# A limit cannot be set where the system lacks it, or where a lower one is in force already.
_SUPERVISOR = """
{ ulimit -c 0; ulimit -d "$1"; ulimit -f "$2"; } 2>/dev/null
shift 2
exec 3<&0 </dev/null
{ read -r _ <&3; kill -s KILL 0; } &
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
    """In whole cores: of this process's group and each above it (version 2), and of version 1."""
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
    """Runs started inside give way to less nice work."""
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
) -> Completed:
    """`environment` is all that the program gets, and `folder` all that it may write to."""
    memory_kb = (sandbox.memory_mb + _STACK_MB * (os.cpu_count() or 1)) * 1024
    limits = (str(memory_kb), str(MAX_OUTPUT_BYTES // 512))
    priority = ("/usr/bin/nice", "-n", str(_niceness.get())) if _niceness.get() else ()
    # Linux shares the processor between sessions first, so `nice` counts only within one. A session
    # of its own is still worth more where there is a terminal to keep out of Dafny's reach.
    own_session = _has_terminal()
    # A file, not a pipe: a solver that is left holding a pipe would keep the reader waiting.
    with tempfile.TemporaryFile() as output, _lifeline() as lifeline:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _SUPERVISOR, "lemmabot", *limits),
            *priority,
            *sandbox.around(argv, folder),
            cwd=folder,
            env={**environment, **_DOTNET},
            stdin=lifeline,
            stdout=output,
            stderr=output,
            start_new_session=own_session,
            process_group=None if own_session else 0,
        )
        status = await _wait_then_kill(process, seconds)
        output.seek(0)
        printed = output.read()
    if len(printed) >= MAX_OUTPUT_BYTES:
        raise LemmabotError(
            f"Dafny printed more than {MAX_OUTPUT_BYTES // 2**20} MiB and was stopped. "
            "Run it by hand to see what it says."
        )
    return Completed(status, printed.decode("utf-8", "replace"))


def _has_terminal() -> bool:
    try:
        os.close(os.open(os.ctermid(), os.O_RDONLY))
    except OSError:
        return False
    return True


async def _wait_then_kill(process: asyncio.subprocess.Process, seconds: float) -> int | None:
    try:
        async with asyncio.timeout(seconds):
            return await process.wait()
    except TimeoutError:
        return None
    finally:
        # macOS answers "not permitted" for a group whose members have all ended.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


@contextlib.contextmanager
def _lifeline() -> Iterator[int]:
    """The reading end of a pipe that nobody writes to, and that closes with this process."""
    theirs, ours = os.pipe()
    try:
        yield theirs
    finally:
        os.close(theirs)
        os.close(ours)
