"""Find the installed Dafnys, each with its solver, and pick the one that a project pins."""

import asyncio
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lemmabot.cache import Cache, content_key
from lemmabot.dafny.run.process import run_process
from lemmabot.dafny.run.sandbox import Sandbox, SandboxSettings, sandboxes_to_try
from lemmabot.dafny.version import NIGHTLY, parse_pin, parse_version
from lemmabot.errors import LemmabotError

VERSION_KIND = "version"
_VERSION = re.compile(r"^(?:Dafny |Z3 version )?(\d+\.\d+\.\d+(?:\+\w+)?)", re.MULTILINE)


def install_advice() -> str:
    return "Run `lemmabot install-dafny`, or name your own Dafny 4 in LEMMABOT_DAFNY."


@dataclass(frozen=True)
class Installations:
    """Where to look for Dafny."""

    executables: tuple[str, ...] = ("dafny",)
    """Names or paths. The first serves projects that pin no version."""
    search_path: str = os.defpath
    dotnet_root: str | None = None
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)
    optional: tuple[str, ...] = ()
    """Further ones, which are passed over if they are missing or unusable."""
    solver: str = ""
    """The operator's Z3, in place of the one that each Dafny would choose."""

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
    solver_identity: str = ""
    """The solver's version and a hash of its program, which are the same on every machine."""
    build: str = ""
    """Dafny's commit. Nightly builds all give one version."""

    @property
    def is_legacy(self) -> bool:
        return self.version < (3,)

    def meets(self, pinned: str) -> bool:
        """Return whether it is the pinned Dafny. "4.8" means any 4.8.x but an installed nightly."""
        installed_as = next(filter(NIGHTLY.fullmatch, Path(self.executable).parts), None)
        if nightly := NIGHTLY.fullmatch(pinned):
            return installed_as == pinned or self.build.startswith(nightly["commit"])
        wanted = parse_pin(pinned)
        return not installed_as and self.version[: len(wanted)] == wanted

    def __str__(self) -> str:
        dafny = f"Dafny {'.'.join(map(str, self.version))}"
        return f"{dafny}, Z3 {self.solver_version}" if self.solver_version else dafny


async def discover(installations: Installations, cache: Cache) -> list[Toolchain]:
    found = [await inspect(name, installations, cache) for name in installations.executables]
    for name in installations.optional:
        with suppress(LemmabotError):
            found.append(await inspect(name, installations, cache))
    return found


def choose(toolchains: Sequence[Toolchain], pinned: str | None) -> Toolchain:
    """Return the newest Dafny that meets a pin; with no pin, the first."""
    if pinned is None:
        return toolchains[0]
    if matching := [found for found in toolchains if found.meets(pinned)]:
        return max(matching, key=lambda found: found.version)
    raise LemmabotError(
        f"The project pins Dafny {pinned}, and only {' and '.join(map(str, toolchains))} is "
        f"installed. Run `lemmabot install-dafny {pinned}`, or add your own to LEMMABOT_DAFNY "
        f"(entries are separated by {os.pathsep!r})."
    )


async def inspect(name: str, installations: Installations, cache: Cache) -> Toolchain:
    """Find one Dafny with its solver and sandbox. Raises LemmabotError if it cannot be used."""
    found = shutil.which(name, path=installations.search_path)
    if found is None:
        raise LemmabotError(f"Dafny was not found (looked for {name}). {install_advice()}")
    executable, environment = _absolute(found), installations.environment()
    solver = await _find_solver(executable, installations, cache)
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
    if installations.solver and not solver_version:
        raise LemmabotError(f"{solver} did not start, or is not Z3. Run it with --version.")
    printed, _, build = printed.partition("+")
    version = parse_version(printed)
    if version[:2] != (2, 3) and version[0] != 4:
        raise LemmabotError(f"Dafny {printed} is not supported: use 4.x. {install_advice()}")
    identity = (
        f"{solver_version} {await _digest(solver, cache)}" if solver and solver_version else ""
    )
    return Toolchain(
        executable, version, solver, solver_version, environment, sandbox, identity, build
    )


async def _digest(program: str, cache: Cache) -> str:
    key = content_key("digest", *_identity(program))
    if not (digest := await cache.get(VERSION_KIND, key)):
        digest = hashlib.sha256(await asyncio.to_thread(Path(program).read_bytes)).hexdigest()
        await cache.put(VERSION_KIND, key, digest)
    return str(digest)


def _absolute(path: str) -> str:
    """Make a path absolute. A link is kept, since a wrapper may depend on it."""
    return os.path.abspath(path)


async def _find_solver(executable: str, installations: Installations, cache: Cache) -> str | None:
    """Return the operator's solver, or else the one that this Dafny would choose by itself."""
    if named := installations.solver:
        if found := shutil.which(named, path=installations.search_path):
            return _absolute(found)
        raise LemmabotError(f"The solver {named} was not found. Name a `z3` program.")
    folder = (await asyncio.to_thread(Path(executable).resolve)).parent
    if len(shipped := list(folder.glob("z3/bin/z3-*"))) == 1:
        return str(shipped[0])
    nearby = (str(path) for path in (folder / "z3/bin/z3", folder / "z3") if path.is_file())
    found = await _ask_for_solver(executable, installations, cache) or next(nearby, None)
    found = found or shutil.which("z3", path=installations.search_path)
    return found and _absolute(found)


async def _ask_for_solver(executable: str, installations: Installations, cache: Cache) -> str:
    """Ask Dafny 4 which solver it runs. A release ships several, and a wrapper hides them."""
    key = content_key("solver", executable, *_identity(executable), installations.search_path)
    if (remembered := await cache.get(VERSION_KIND, key)) is None:
        remembered = ""
        with suppress(OSError):
            argv = [executable, "verify", "a.dfy", "--boogie=-trace"]
            output = await _output_of(argv, installations.environment(), Sandbox())
            named = re.search(r"Using prover: (.+)", output)
            await cache.put(VERSION_KIND, key, remembered := named[1].strip() if named else "")
    return shutil.which(str(remembered), path=installations.search_path) or ""


async def _ask_version(
    executable: str,
    switches: Sequence[str],
    environment: Mapping[str, str],
    sandbox: Sandbox,
    cache: Cache,
) -> str | None:
    """Return a program's version. It is cached until the file changes, which spares a start."""
    key = content_key("with its build", executable, *_identity(executable), sandbox.bubblewrap)
    if remembered := await cache.get(VERSION_KIND, key):
        return str(remembered)
    for switch in switches:
        output = await _output_of([executable, switch], environment, sandbox)
        if match := _VERSION.search(output):
            await cache.put(VERSION_KIND, key, match[1])
            return match[1]
    return None


async def _output_of(argv: Sequence[str], environment: Mapping[str, str], sandbox: Sandbox) -> str:
    """Run a program in a scratch folder that holds one small proof, `a.dfy`."""
    with tempfile.TemporaryDirectory(prefix="lemmabot-") as folder:
        await asyncio.to_thread(Path(folder, "a.dfy").write_text, "lemma L() ensures 1 < 2 {}")
        completed = await run_process(
            argv, folder=Path(folder), environment=environment, seconds=60, sandbox=sandbox
        )
    return completed.output


def _identity(executable: str) -> tuple[str, int, int, int]:
    status = os.stat(executable)
    return os.path.realpath(executable), status.st_size, status.st_mtime_ns, status.st_ctime_ns
