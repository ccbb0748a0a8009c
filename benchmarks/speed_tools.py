"""What the rows share: a figure with its goal, plain Dafny as the yardstick, and a stopwatch."""

import asyncio
import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import environment
from benchmarks.plain import verify, write_files
from benchmarks.stopwatch import Cost, stopwatch
from lemmabot.dafny.run.toolchain import Toolchain

SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Figure:
    goal: str
    measured: str
    met: bool


def ratio(limit: float, ours: float, yardstick: float, unit: str = "s") -> Figure:
    times = ours / yardstick
    what = "time" if unit == "s" else "memory"
    measured = f"{times:.3g} times ({ours:.2f} {unit} against {yardstick:.2f} {unit})"
    return Figure(f"at most {limit:g} times the {what}", measured, times <= limit)


@dataclass(frozen=True, eq=False)
class Bench:
    folder: Path
    toolchain: Toolchain
    size: float
    seed: int
    clones: Path | None
    subjects: Sequence[str] = ()
    """The real code to measure; by default all."""

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.size))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def takes(self, subject: str) -> bool:
        return not self.subjects or subject in self.subjects

    def cold(self) -> dict[str, str]:
        """Return lemmabot's environment, with an empty cache."""
        return environment(self.new_folder())

    def one_plain_run(self, text: str) -> float:
        """Return the seconds that Dafny takes on a correct file."""
        folder, seconds = self.new_folder(), []
        write_files(folder, {"plain.dfy": text})
        for _ in range(3):
            started = time.perf_counter()
            if asyncio.run(verify(self.toolchain, folder, "plain.dfy")).failures:
                raise SystemExit(f"Plain Dafny fails this file:\n{text}")
            seconds.append(time.perf_counter() - started)
        return statistics.median(seconds)


@dataclass(frozen=True)
class Timed:
    cost: Cost
    peak_mb: float
    """Of lemmabot's own process. Dafny's is larger, and would hide any growth."""
    dafny_runs: int
    """Asking Dafny or Z3 for its version is no run."""
    output: str


def run_lemmabot(
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    *,
    statuses: Sequence[int] = (0,),
) -> Timed:
    """Run the command, and watch it from outside. It has to exit with one of `statuses`."""
    command = [sys.executable, "-m", "lemmabot", *arguments]
    peak, runs, own = 0.0, set[int](), time.thread_time()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        with (
            stopwatch() as cost,
            subprocess.Popen(
                command, cwd=folder, env=variables, stdout=output, stderr=errors
            ) as run,
        ):
            while run.poll() is None:
                peak = max(peak, peak_memory_mb(run.pid))
                runs.update(filter(_reads_a_program, dafny_runs_of(run.pid)))
                time.sleep(SAMPLE_SECONDS)
        cost.processor -= time.thread_time() - own  # the watching
        output.seek(0)
        errors.seek(0)
        printed, complaints = output.read(), errors.read()
    if run.returncode not in statuses or "Traceback" in complaints:
        raise SystemExit(f"lemmabot {' '.join(arguments)} failed:\n{printed[-4000:]}{complaints}")
    return Timed(cost, peak, len(runs), printed)


def _reads_a_program(pid: int) -> bool:
    return ".dfy" in _proc(f"{pid}/cmdline")


def peak_memory_mb(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", _proc(f"{pid}/status"))
    return int(found[1]) * 1024 / 1e6 if found else 0


def dafny_runs_of(pid: int) -> set[int]:
    """The process groups of the runs under way. Each is led by the shell that sets its limits."""
    children = []
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            children += _proc(f"{pid}/task/{thread}/children").split()
    return {int(child) for child in children if "ulimit" in _proc(f"{child}/cmdline")}


def is_alive(group: int) -> bool:
    """Whether any process is still running in this group."""
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        fields = _proc(f"{pid}/stat").rpartition(") ")[2].split()
        if fields and fields[0] != "Z" and int(fields[2]) == group:
            return True
    return False


def _proc(path: str) -> str:
    try:
        return Path("/proc", path).read_text(errors="replace")
    except OSError:  # the process has just ended
        return ""
