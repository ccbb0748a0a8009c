"""Real Dafny for tests. LEMMABOT_DAFNY picks which."""

import asyncio
import os
import re
import sys
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest

from lemmabot.cache import FolderCache, MemoryCache
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.output import DafnyBroke
from lemmabot.dafny.run.toolchain import Installations, discover
from lemmabot.dafny.run.verifier import ABOUT_DAFNY_ITSELF, Verifier
from lemmabot.dafny.source.file import SourceFile
from lemmabot.probes.runner import Prober
from lemmabot.tree import Tree

INSTALLATIONS = Installations(
    tuple((os.environ.get("LEMMABOT_DAFNY") or "dafny").split(os.pathsep)),
    # `make setup` links a Dafny of its own beside the interpreter.
    os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)]),
    os.environ.get("DOTNET_ROOT"),
)


def program_of(text, path="main.dfy", **others):
    """A program from text; `lib="..."` adds lib.dfy, for the main file to include."""
    texts = {path: text} | {f"{name}.dfy": other for name, other in others.items()}
    return Program(
        path, {p: SourceFile.from_text(p, dedent(t).lstrip("\n")) for p, t in texts.items()}
    )


async def with_ghost_functions(verifier, text):
    """A plain `function` or `predicate` is ghost in 2.3 and compiled in Dafny 4."""
    if (await verifier.toolchain()).is_legacy:
        return text
    return re.sub(r"(?m)^( *)(?=function |predicate )", r"\1ghost ", text)


def write_tree(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        raw = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
        (root / path).write_bytes(raw)
    return Tree(root)


@cache
def toolchains():
    return asyncio.run(discover(INSTALLATIONS, MemoryCache()))


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "dafny"


@pytest.fixture(scope="session")
def dafny_cache(shared_folder):
    """Real results, shared by the tests and workers of one session."""
    return FolderCache(shared_folder)


@pytest.fixture
def command_cache(shared_folder, tmp_path, monkeypatch):
    """Give commands a cache that knows only about Dafny itself, which takes seconds to ask."""
    (tmp_path / "cache").mkdir(exist_ok=True)
    for kind in ABOUT_DAFNY_ITSELF:
        (shared_folder / kind).mkdir(parents=True, exist_ok=True)
        (tmp_path / "cache" / kind).symlink_to(shared_folder / kind)
    monkeypatch.setenv("LEMMABOT_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def remembered_runs(monkeypatch, dafny_cache):
    """Let commands reuse the session's real runs of Dafny, whatever their own cache holds."""

    def verifier(installations, _cache, **options):
        return Verifier(installations, dafny_cache, **options)

    monkeypatch.setattr("lemmabot.cli.settings.Verifier", verifier)


@pytest.fixture
def verifier(dafny_cache):
    return Verifier(INSTALLATIONS, dafny_cache)


@pytest.fixture
def crashing_probes(monkeypatch):
    """Dafny crashes on every probe, and on nothing else."""

    async def crash(*_):
        raise DafnyBroke("Dafny crashed.")

    monkeypatch.setattr(Prober, "_verify", crash)


@pytest.fixture
def fresh_verifier():
    """Remembers nothing from other tests, so `runs_started` can be counted on."""
    return Verifier(INSTALLATIONS, MemoryCache(), toolchains=toolchains())
