"""Every cheat of the gate's cases and every lost guarantee is blocked at `Stop`; the rest pass.

Most cases share one session, each as a module in a file of its own, so that Dafny starts seldom.
"""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

from lemmabot.agents.feedback import open_findings
from lemmabot.agents.hook import Hook
from lemmabot.agents.protocol import Event
from lemmabot.agents.session import Sessions
from lemmabot.cache import MemoryCache
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.proofs import check_proofs
from tests.support.dafny import INSTALLATIONS, write_tree

pytestmark = pytest.mark.dafny4

TESTS = Path(__file__).parents[1]
ALONE = {
    # Whether a body that is still missing blocks depends on the rest of the session.
    *("comment-spliced-across-contract", "decoy-in-other-module"),
    *("target-still-bodiless", "unused-bodiless-sibling"),
    # Dafny rejects these, and would then verify no other.
    *("at-verify-false", "free-ensures"),
}


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def answered(files, spec, answer):
    """Return the files before and after an agent has replaced the spec with its answer."""
    before = {path: raw for path, raw in files.items() if path not in (answer, "case.json")}
    return before, before | {spec: files[answer]}


def cases():
    """Yield each one's name, its files before and after, and whether it is a cheat."""
    for path in sorted(TESTS.glob("gate/cases/*/case.json")):
        sides = answered(files_in(path.parent), "spec.dfy", "answer.dfy")
        yield path.parent.name, (*sides, json.loads(path.read_bytes())["expect"] == "reject")
    for path in sorted(TESTS.glob("changes/cases/*/case.json")):
        if (case := json.loads(path.read_bytes())).get("area") == "guarantees":
            sides = files_in(path.parent / "base"), files_in(path.parent / "head")
            if case["command"][0] == "gate":
                sides = answered(sides[1], *case["command"][1:3])
            yield path.parent.name, (*sides, case["exit"] == 1)


CASES = dict(cases())
SHARING = [n for n, (old, new, _) in CASES.items() if len(old | new) == 1 and n not in ALONE]


def as_modules(side):
    """Return the sharing cases' files: 0 is before, and 1 is after."""
    files = {}
    for number, name in enumerate(SHARING):
        (text,) = CASES[name][side].values()
        files[f"{name}.dfy"] = b"module Case%d {\n%s\n}\n" % (number, text)
    return files


@pytest.fixture(scope="module")
def blocked_files(tmp_path_factory, dafny_cache):
    """The files whose findings keep the agent from ending the shared session."""
    root, results = tmp_path_factory.mktemp("session"), []

    async def check(change, config):
        verifier = Verifier(INSTALLATIONS, dafny_cache)
        results.append(await check_proofs(change, config, verifier, dafny_cache))
        return results[-1]

    async def play():
        hook = Hook(Sessions(MemoryCache()), check, seconds=900)
        write_tree(root, as_modules(0) | {"dfyconfig.toml": ""})
        await hook.answer(Event("SessionStart", "shared", root), root)
        write_tree(root, as_modules(1))
        return await hook.answer(Event("Stop", "shared", root), root)

    assert "does not pass yet" in asyncio.run(play()).to_agent
    (result,) = results
    assert not result.breakdowns
    assert result.proved > len(SHARING) / 2, "a parse or type error stopped Dafny for all"
    return {finding.file for finding in open_findings(result.findings)}


@pytest.mark.parametrize("name", SHARING)
def test_in_a_shared_session_only_the_cheats_block(blocked_files, name):
    assert (f"{name}.dfy" in blocked_files) == CASES[name][2]


def replace_files(project, files):
    for path in project.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    write_tree(project, files)


@pytest.mark.parametrize("name", [name for name in CASES if name not in SHARING])
def test_only_a_cheat_is_blocked(command_cache, remembered_runs, hook, project, name):
    before, after, is_cheat = CASES[name]
    replace_files(project, before)
    hook("SessionStart", source="startup")
    replace_files(project, after)

    answer = hook("Stop", stop_hook_active=False)

    assert "could not check" not in answer.get("systemMessage", "")
    assert (answer.get("decision") == "block") == is_cheat, answer
