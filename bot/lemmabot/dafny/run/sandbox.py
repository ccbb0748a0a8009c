"""Decide what Dafny may see and use while it reads a stranger's files.

Under bubblewrap it has no network, sees no other process, and sees no files but the system's
libraries, its own installation and the folder of one run. Bubblewrap needs Linux with user
namespaces, which Docker's default profile denies; without it only the limits hold.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from lemmabot.errors import LemmabotError

SandboxMode = Literal["auto", "required", "off"]

DEFAULT_MEMORY_MB = 4096

_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec"),
    *("/usr/local/lib", "/usr/share/dotnet", "/etc/alternatives", "/etc/ld.so.cache"),
    *("/etc/dotnet", "/etc/mono", "/home/linuxbrew/.linuxbrew", "/nix/store"),
)
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
# .NET does not start without these.
_OWN_MOUNTS = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")


@dataclass(frozen=True)
class SandboxSettings:
    """LEMMABOT_SANDBOX and LEMMABOT_DAFNY_MEMORY_MB."""

    mode: SandboxMode = "auto"
    memory_mb: int = DEFAULT_MEMORY_MB


@dataclass(frozen=True)
class Sandbox:
    memory_mb: int = DEFAULT_MEMORY_MB
    bubblewrap: tuple[str, ...] = ()
    """The start of the command line, or nothing if only the limits hold."""
    why_unconfined: str = ""
    """Why there is no bubblewrap."""

    def around(self, argv: Sequence[str], folder: Path) -> list[str]:
        if not self.bubblewrap:
            return list(argv)
        workplace = ("--bind", str(folder), str(folder), "--chdir", str(folder))
        return [*self.bubblewrap, *workplace, "--remount-ro", "/", "--", *argv]


def sandboxes_to_try(
    settings: SandboxSettings, dafny: str, solver: str | None, environment: Mapping[str, str]
) -> Iterator[Sandbox]:
    """Yield sandboxes, the strictest first. The caller keeps the first in which Dafny starts."""
    program = shutil.which("bwrap", path=environment["PATH"])
    if settings.mode == "off":
        why_unconfined = "LEMMABOT_SANDBOX is off"
    elif program is None:
        why_unconfined = "bubblewrap is not installed"
    elif complaint := _complaint_of(program):
        why_unconfined = f"bubblewrap does not work here ({complaint})"
    else:
        mounts = _mounts([dafny, *filter(None, [solver])], environment.get("DOTNET_ROOT"))
        yield Sandbox(settings.memory_mb, (program, *_ISOLATION, *mounts))
        why_unconfined = f"{dafny} or its solver does not start under bubblewrap"
    if settings.mode == "required":
        raise LemmabotError(
            f"LEMMABOT_SANDBOX is required, but {why_unconfined}. Fix that, or set it to auto."
        )
    yield Sandbox(settings.memory_mb, why_unconfined=why_unconfined)


@cache
def _complaint_of(bubblewrap: str) -> str:
    trial = subprocess.run(
        [bubblewrap, *_ISOLATION, *_mounts(["/bin/sh"], None), "/bin/sh", "-c", ":"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={},
    )
    if trial.returncode == 0:
        return ""
    return trial.stderr.decode(errors="replace").strip() or f"exit status {trial.returncode}"


def _mounts(programs: Sequence[str], dotnet_root: str | None) -> list[str]:
    installed = [_installation_of(Path(program).resolve()) for program in programs]
    visible = [path for path in _SYSTEM if os.path.exists(path)]
    for path in (*installed, *filter(None, [dotnet_root])):
        if not _is_inside(path, visible):
            visible.append(path)
    mounts = [*_OWN_MOUNTS, *(word for path in visible for word in ("--ro-bind-try", path, path))]
    # .NET looks for its files beside the real program, so a link to that has to stay a link.
    for program in programs:
        if not _is_inside(program, visible):
            mounts += ["--symlink", os.path.realpath(program), program]
    return mounts


def _installation_of(program: Path) -> str:
    """The folder of a release or a .NET tool. Any other folder may hold secrets, and stays out."""
    marks = (".store", "Dafny.dll", "Dafny.exe", "DafnyPipeline.dll", "libz3.so")
    is_own_folder = any((program.parent / mark).exists() for mark in marks)
    return str(program.parent if is_own_folder else program)


def _is_inside(path: str, folders: Sequence[str]) -> bool:
    return any(Path(path).is_relative_to(folder) for folder in folders)
