"""Run plain Dafny as a person would: the yardstick and the judge of every benchmark.

None of lemmabot's reading of programs or of Dafny's output is used here.
"""

import asyncio
import csv
import posixpath
import re
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lemmabot.cache import Cache, content_key
from lemmabot.config import CONFIG_PATH, parse_config
from lemmabot.dafny.project.options import flags, refuses_warnings
from lemmabot.dafny.run.process import run_process
from lemmabot.dafny.run.sandbox import Sandbox
from lemmabot.dafny.run.toolchain import Toolchain

Files = Mapping[str, bytes]
PROJECT_FILE = "dfyconfig.toml"

_CACHE_KIND = "plain-dafny-1"
_INCLUDE = re.compile(rb'include\s+"([^"\n]+)"')
_ERROR = re.compile(r"^(?:\./)?(\S.*?)\(\d+,-?\d+\): Error", re.MULTILINE)
_SUMMARY = re.compile(r"verifier finished with (\d+) (?:assertions? )?verified")
_LEGACY_ROW = re.compile(r"Verifying \w+\$\$(\S+) \.\.\.$.*?obligations?\] +(\w+)", re.M | re.S)


@dataclass(frozen=True)
class Outcome:
    failures: frozenset[str]
    """The declarations that are not proved, or else the files for which Dafny refuses the run."""
    verified: int
    resources: Mapping[str, int] = field(default_factory=dict, compare=False)


async def verify(
    dafny: Toolchain, folder: Path, *arguments: str, seconds: float = 3600, sandboxed: bool = False
) -> Outcome:
    """Verify the file or project that the first argument names."""
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".csv") as log:
        if dafny.is_legacy:
            command = ["/compile:0", "/trace", f"/z3exe:{dafny.solver}"]
        else:
            command = ["verify", f"--solver-path={dafny.solver}", "--show-snippets=false"]
            command.append(f"--log-format=csv;LogFileName={log.name}")
            command += ["--allow-warnings"] * ("--allow-warnings=false" not in arguments)
        done = await run_process(
            [dafny.executable, *command, *arguments],
            folder=folder,
            environment=dafny.environment,
            seconds=seconds,
            sandbox=dafny.sandbox if sandboxed else Sandbox(),
        )
        logged = await asyncio.to_thread(Path(log.name).read_text, "utf-8-sig")
    rows = [(row[0].partition(" ")[0], row[1]) for row in csv.reader(logged.splitlines()[1:])]
    rows += _LEGACY_ROW.findall(done.output) if dafny.is_legacy else []
    failures = {name for name, result in rows if result not in ("Passed", "verified")}
    if done.status != 0 and not failures:
        places = (posixpath.relpath(folder / path, folder) for path in _ERROR.findall(done.output))
        failures = set(places) or {arguments[0]}
    summary = _SUMMARY.search(done.output)
    resources = Counter[str]()
    for row in csv.reader(logged.splitlines()[1:]):
        resources[row[0].partition(" ")[0]] += int(row[3])
    return Outcome(frozenset(failures), int(summary[1]) if summary else 0, resources)


@dataclass(frozen=True)
class Command:
    """One run of Dafny in a repository, with every file that it may read."""

    arguments: tuple[str, ...]
    files: Files


def commands(dafny: Toolchain, files: Files) -> dict[str, Command]:
    """Return a run for each project file, and for each Dafny file outside their folders."""
    config = parse_config(files.get(CONFIG_PATH))
    projects = [path for path in files if posixpath.basename(path) == PROJECT_FILE]
    folders = tuple(path.removesuffix(PROJECT_FILE) for path in projects)
    alone = [path for path in files if path.endswith(".dfy") and not path.startswith(folders)]
    found = {}
    for target in (path for path in sorted((*projects, *alone)) if not config.excludes(path)):
        options, read = config.dafny_for(target).options, _included(files, target)
        if dafny.is_legacy:
            switches = flags(options, dafny.version)
        else:
            switches = [f"--{name}={_spelled(value)}" for name, value in sorted(options.items())]
        if target in projects:
            read = files
            if refuses_warnings(tomllib.loads(files[target].decode()).get("options", {})):
                switches.append("--allow-warnings=false")
        found[target] = Command((target, *switches), read)
    return found


def affected(before: Mapping[str, Command], after: Mapping[str, Command]) -> list[str]:
    """Return the targets whose run reads something new, those with the fewest files first."""
    differing = (target for target in after if after[target] != before.get(target))
    return sorted(differing, key=lambda target: len(after[target].files))


@dataclass(frozen=True)
class Oracle:
    """Plain Dafny's verdicts, each of which is remembered."""

    dafny: Toolchain
    cache: Cache

    def new_failures(self, base: Files, head: Files) -> frozenset[str]:
        """Return what fails on the head and did not on the base, from the first run with any."""
        before, after = (commands(self.dafny, files) for files in (base, head))
        for target in affected(before, after):
            failures = self.failures(after[target])
            for earlier in (t for t in before if t == target or t not in after):
                failures = failures and failures - self.failures(before[earlier])
            if failures:
                return failures
        return frozenset()

    def failures_on(self, base: Files, head: Files) -> frozenset[str]:
        """Return all that fails in the runs that the change affects, old or new."""
        before, after = (commands(self.dafny, files) for files in (base, head))
        return frozenset[str]().union(*(self.failures(after[t]) for t in affected(before, after)))

    def failures(self, command: Command) -> frozenset[str]:
        texts = {path: raw.decode("latin-1") for path, raw in command.files.items()}
        key = content_key(str(self.dafny), command.arguments, texts)
        if (names := asyncio.run(self.cache.get(_CACHE_KIND, key))) is None:
            with tempfile.TemporaryDirectory() as folder:
                write_files(Path(folder), command.files)
                outcome = asyncio.run(verify(self.dafny, Path(folder), *command.arguments))
            asyncio.run(self.cache.put(_CACHE_KIND, key, names := sorted(outcome.failures)))
        return frozenset(names)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


def replace_files(repository: Path, files: Files) -> None:
    """Make these the only files of a scratch repository."""
    for file in list(repository.rglob("*")):
        if file.is_file() and ".git" not in file.relative_to(repository).parts:
            file.unlink()
    write_files(repository, files)


def _included(files: Files, target: str) -> Files:
    """Return the file and all that it may include. One in a comment counts too."""
    reached = [target]
    for path in reached:
        reached += (p for p in _includes(path, files[path]) if p in files and p not in reached)
    return {path: files[path] for path in reached}


def _includes(path: str, raw: bytes) -> Iterator[str]:
    for name in _INCLUDE.findall(raw):
        yield posixpath.normpath(posixpath.join(posixpath.dirname(path), name.decode()))


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
