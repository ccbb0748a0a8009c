"""Find the installed Dafnys, each with its solver, and pick the one that a project pins."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lemmabot.cache import Cache, content_key
from lemmabot.dafny.run.process import run_process
from lemmabot.dafny.run.sandbox import Sandbox, SandboxSettings, sandboxes_to_try
from lemmabot.errors import LemmabotError

PREFERRED_VERSION = "4.11.0"
_SHIPPED_SOLVER = "z3-4.12.1"
_VERSION = re.compile(r"^(?:Dafny |Z3 version )?(\d+\.\d+\.\d+)", re.MULTILINE)


def install_advice(version: str = PREFERRED_VERSION) -> str:
    return (
        f"Install it with `dotnet tool install --global dafny --version {version}` and put a z3 "
        "on PATH (`pipx install z3-solver==4.12.1.0`), or with `brew install dafny`, or with "
        "`apt-get install dafny` (the old 2.3). LEMMABOT_DAFNY names one that is not on PATH."
    )


@dataclass(frozen=True)
class Installations:
    """Where to look for Dafny."""

    executables: tuple[str, ...] = ("dafny",)
    """Names or paths. The first serves projects that pin no version."""
    search_path: str = os.defpath
    dotnet_root: str | None = None
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)

    def environment(self) -> dict[str, str]:
        """All that Dafny is told of its surroundings."""
        return {
            "PATH": self.search_path,
            "LANG": "C.UTF-8",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "DOTNET_ROLL_FORWARD": "Major",  # 4.6 and older ask for a runtime that is long gone
            "DOTNET_TieredPGO": "0",  # a fifth faster on runs this short
            **({"DOTNET_ROOT": self.dotnet_root} if self.dotnet_root else {}),
        }


@dataclass(frozen=True)
class Toolchain:
    executable: str
    version: tuple[int, ...]
    solver: str | None = None
    solver_version: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    sandbox: Sandbox = field(default_factory=Sandbox, repr=False)

    @property
    def is_legacy(self) -> bool:
        return self.version < (3,)

    def __str__(self) -> str:
        dafny = f"Dafny {'.'.join(map(str, self.version))}"
        return f"{dafny}, Z3 {self.solver_version}" if self.solver_version else dafny


async def discover(installations: Installations, cache: Cache) -> list[Toolchain]:
    return [await _inspect(name, installations, cache) for name in installations.executables]


def choose(toolchains: Sequence[Toolchain], pinned: str | None) -> Toolchain:
    """A pin of "4.8" is met by any 4.8.x; one of "4.8.1" by that release alone."""
    if pinned is None:
        return toolchains[0]
    if not re.fullmatch(r"v?\d{1,4}(\.\d{1,4}){0,2}", pinned):
        raise LemmabotError(f'{pinned!r} is not a Dafny version. Write one like "4.11.0".')
    wanted = parse_version(pinned.removeprefix("v"))
    if matching := [found for found in toolchains if found.version[: len(wanted)] == wanted]:
        return max(matching, key=lambda found: found.version)
    release = ".".join(map(str, (*wanted, 0, 0)[:3]))
    raise LemmabotError(
        f"The project pins Dafny {pinned}, and only {' and '.join(map(str, toolchains))} is "
        f"installed. Run `dotnet tool install --tool-path DIR dafny --version {release}`, and "
        f"add DIR/dafny to LEMMABOT_DAFNY (entries are separated by {os.pathsep!r})."
    )


def parse_version(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split("."))


async def _inspect(name: str, installations: Installations, cache: Cache) -> Toolchain:
    found = shutil.which(name, path=installations.search_path)
    if found is None:
        raise LemmabotError(f"Dafny was not found (looked for {name}). {install_advice()}")
    executable, environment = _absolute(found), installations.environment()
    solver = _find_solver(executable, installations.search_path)
    for sandbox in sandboxes_to_try(installations.sandbox, executable, solver, environment):
        ask = partial(_ask_version, environment=environment, sandbox=sandbox, cache=cache)
        # 2.3 has no such switch, and prints its version above the complaint about the second.
        printed = await ask(executable, ("--version", "/version"))
        solver_version = solver and await ask(solver, ("--version",))
        if printed and (solver_version or not solver):
            break
    if printed is None:
        raise LemmabotError(
            f"{executable} did not start, or is not Dafny. Run `{executable} --version` to see "
            "why. If .NET is in an unusual place, set DOTNET_ROOT."
        )
    version = parse_version(printed)
    if version[:2] != (2, 3) and version[0] != 4:
        raise LemmabotError(f"Dafny {printed} is not supported: use 4.x. {install_advice()}")
    return Toolchain(executable, version, solver, solver_version, environment, sandbox)


def _absolute(path: str) -> str:
    """Dafny is started in another folder. A link is kept, since wrappers may depend on theirs."""
    return os.path.abspath(path)


def _find_solver(executable: str, search_path: str) -> str | None:
    """The solver that ships beside Dafny, since hard proofs are tuned to it; else any."""
    folder = Path(executable).resolve().parent
    beside = [
        folder / "z3/bin" / _SHIPPED_SOLVER,
        *sorted(folder.glob("z3/bin/z3*")),
        folder / "z3",
    ]
    shipped = next((str(path) for path in beside if path.is_file()), None)
    found = shipped or shutil.which("z3", path=search_path)
    return found and _absolute(found)


async def _ask_version(
    executable: str,
    switches: Sequence[str],
    environment: Mapping[str, str],
    sandbox: Sandbox,
    cache: Cache,
) -> str | None:
    """Remembered until the file changes, so that a run with nothing to do starts no Dafny."""
    key = content_key(executable, *_identity(executable), sandbox.bubblewrap)
    if remembered := await cache.get("version", key):
        return str(remembered)
    for switch in switches:
        with tempfile.TemporaryDirectory(prefix="lemmabot-") as folder:
            try:
                completed = await run_process(
                    [executable, switch],
                    folder=Path(folder),
                    environment=environment,
                    seconds=60,
                    sandbox=sandbox,
                )
            except OSError:
                return None
        if match := _VERSION.search(completed.output):
            await cache.put("version", key, match[1])
            return match[1]
    return None


def _identity(executable: str) -> tuple[str, int, int, int]:
    status = os.stat(executable)
    return os.path.realpath(executable), status.st_size, status.st_mtime_ns, status.st_ctime_ns
