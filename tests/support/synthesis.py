"""Run synthesis on a few files, as the pipeline does."""

import asyncio
import re
from textwrap import dedent

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.config import Config
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis import Watcher, synthesize
from lemmabot.tactics import Attempt
from lemmabot.tree import FileSelection
from tests.support.dafny import write_tree

MAX = """\
method Max(a: int, b: int) returns (m: int)
  ensures m >= a && m >= b
  ensures m == a || m == b
"""
RIGHT = "{\n  m := if a < b then b else a;\n}\n"


def reply(*parts):
    return "Here it is.\n\n```dafny\n" + "".join(map(dedent, parts)).strip("\n") + "\n```\n"


def max_with(statement):
    return reply(MAX, f"{{\n  {statement}\n}}")


class Bench:
    """One repository, with a cache that lasts from run to run."""

    def __init__(self, folder, verifier, api):
        self.folder, self.verifier, self.api = folder, verifier, api
        self.cache = MemoryCache()
        self.progress, self.ended = [], []
        self.stop = asyncio.Event()

    async def run(self, files, *, base=None, model=True, settings=None, **request):
        files = {"main.dfy": files} if isinstance(files, str | bytes) else files
        head = write_tree(self.folder / "head", files)
        scope = FileSelection(head, tuple(files), base and write_tree(self.folder / "base", base))
        config = Config.model_validate(settings or {})
        return await synthesize(
            scope,
            config,
            self.verifier,
            self.cache,
            self.api.model(self.cache, config.budget.pull_request) if model else None,
            SynthesisRequest(**request),
            Watcher(self.progress.append, self.ended.append, self.stop),
        )


@pytest.fixture
def bench(tmp_path, verifier, api):
    return Bench(tmp_path, verifier, api)


@pytest.fixture
def without_tactics(monkeypatch):
    """Lets a small, quick contract reach the rungs above L0, however good the tactics get."""

    async def no_candidates(*_, **__):
        return Attempt()

    async def no_body(*_):
        return None

    monkeypatch.setattr("lemmabot.synthesis.planner.solve", no_candidates)
    monkeypatch.setattr("lemmabot.synthesis.planner.obvious_body", no_body)


@pytest.fixture
def without_contract_probes(monkeypatch):
    """Spares tests whose contracts are sound the run of Dafny that looks for defects in them."""

    async def no_defects(*_):
        return {}

    monkeypatch.setattr("lemmabot.synthesis.planner.find_defects", no_defects)


def outcomes(result):
    return {operation.name: operation.status.value for operation in result.operations}


def answering(**replies):
    """For targets that run side by side, and so ask in no fixed order."""
    return lambda request: replies[re.search(r"# The target: (\S+)", request.text)[1]]
