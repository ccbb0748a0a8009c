"""Run a benchmark's cases side by side, each in a process of its own and with an empty cache."""

import asyncio
import subprocess
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from benchmarks.plain import PROJECT_FILE
from lemmabot import pipeline
from lemmabot.cache import MemoryCache
from lemmabot.cli.settings import read_installations
from lemmabot.config import CONFIG_PATH, Config
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.toolchain import Toolchain
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.tree import Tree

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")
Jobs = Annotated[int, typer.Option(min=1, help="Cases at a time.")]


@cache
def toolchain() -> Toolchain:
    return asyncio.run(Verifier(read_installations(), MemoryCache()).toolchain())


def cold_engine() -> pipeline.Engine:
    """Return an engine with no model, that remembers nothing."""
    store = MemoryCache()
    return pipeline.Engine(
        Config(), Verifier(read_installations(), store, toolchains=[toolchain()]), store
    )


def environment(cache_folder: Path) -> dict[str, str]:
    """Return all that a `lemmabot` command gets. It has no key, so it cannot spend money."""
    own = {"LEMMABOT_DAFNY": toolchain().executable, "LEMMABOT_CACHE_DIR": str(cache_folder)}
    return {**toolchain().environment, **own, "PYTHONPATH": str(Path(__file__).parents[1] / "bot")}


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True)


def commit_all(folder: Path) -> None:
    for step in ("init --quiet", "add --all", "commit --quiet --allow-empty --message base"):
        git(folder, *step.split())


def files_at(clone: Path, commit: str, folder: str = ".") -> dict[str, bytes]:
    """Return a commit's Dafny files, its settings and what those name, from inside `folder`."""
    tree = f"{commit}:{folder.strip('.')}"
    paths = git(clone, "ls-tree", "-r", "-z", "--name-only", tree).split("\0")[:-1]

    def read(path: str) -> bytes:
        return subprocess.check_output(["git", "show", f"{commit}:./{folder}/{path}"], cwd=clone)

    named = b"".join(read(path) for path in paths if Path(path).name == PROJECT_FILE)
    return {
        path: read(path)
        for path in paths
        if path.endswith((".dfy", PROJECT_FILE, CONFIG_PATH))
        or f'{Path(path).name}"'.encode() in named
    }


def program_at(path: Path) -> Program:
    """Load a file as a part of the clone that holds it."""
    root = next((folder for folder in path.parents if (folder / ".git").exists()), path.parent)
    return load_program(Tree(root), Config(), str(path.relative_to(root)))


def side_by_side(
    measure: Callable[[Case], Coroutine[None, None, Outcome]], cases: Sequence[Case], jobs: int
) -> Iterator[Outcome]:
    print(toolchain(), flush=True)
    with ProcessPoolExecutor(jobs) as pool:
        yield from pool.map(partial(_run, measure), cases)


def _run(measure: Callable[[Case], Coroutine[None, None, Outcome]], case: Case) -> Outcome:
    toolchain()
    return asyncio.run(measure(case))


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / max(total, 1):.0%})"
