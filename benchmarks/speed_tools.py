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

from lemmabot.cache import MemoryCache
from lemmabot.dafny.run.toolchain import Installations, Toolchain, discover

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

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.size))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def environment(self) -> dict[str, str]:
        """No key, so that no row can spend money."""
        return {**self.toolchain.environment, "LEMMABOT_DAFNY": self.toolchain.executable}

    def cold(self) -> dict[str, str]:
        """Return the environment with an empty cache."""
        return {**self.environment(), "LEMMABOT_CACHE_DIR": str(self.new_folder())}

    def plain_dafny(self, folder: Path, file: str) -> float:
        """Seconds that Dafny takes on a correct file, run as a person would run it."""
        dafny, solver = self.toolchain.executable, self.toolchain.solver
        if self.toolchain.is_legacy:
            command = [dafny, "/compile:0", f"/z3exe:{solver}", file]
        else:
            command = [dafny, "verify", f"--solver-path={solver}", file]
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    def one_plain_run(self, text: str) -> float:
        folder = self.new_folder()
        write_files(folder, {"plain.dfy": text})
        return statistics.median(self.plain_dafny(folder, "plain.dfy") for _ in range(3))


def find_toolchain() -> Toolchain:
    installations = Installations(
        ((os.environ.get("LEMMABOT_DAFNY") or "dafny").split(os.pathsep)[0],),
        os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)]),
        os.environ.get("DOTNET_ROOT"),
    )
    return asyncio.run(discover(installations, MemoryCache()))[0]


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    """Of lemmabot's own process. Dafny's is larger, and would hide any growth."""
    output: str


def run_lemmabot(
    arguments: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    *,
    may_be_red: bool = False,
) -> Timed:
    """Run the command, and watch it from outside. It has to reach a verdict."""
    command = [sys.executable, "-m", "lemmabot", *arguments]
    peak = 0.0
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        ) as process:
            while process.poll() is None:
                peak = max(peak, peak_memory_mb(process.pid))
                time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        output.seek(0)
        printed = output.read()
    if process.returncode not in (0, int(may_be_red)) or "Traceback" in printed:
        raise SystemExit(f"lemmabot {' '.join(arguments)} failed:\n{printed[-4000:]}")
    return Timed(seconds, peak, printed)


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
