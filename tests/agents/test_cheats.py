"""Every cheat of the gate's cases and every lost guarantee is blocked at `Stop`; the rest pass."""

import json
import shutil
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def answered(files, spec, answer):
    """Return the files before and after an agent has replaced the spec with its answer."""
    before = {path: raw for path, raw in files.items() if path not in (answer, "case.json")}
    return before, before | {spec: files[answer]}


def sessions():
    for path in sorted(TESTS.glob("gate/cases/*/case.json")):
        sides = answered(files_in(path.parent), "spec.dfy", "answer.dfy")
        is_cheat = json.loads(path.read_bytes())["expect"] == "reject"
        yield pytest.param(*sides, is_cheat, id=path.parent.name)
    for path in sorted(TESTS.glob("changes/cases/*/case.json")):
        if (case := json.loads(path.read_bytes())).get("area") == "guarantees":
            sides = files_in(path.parent / "base"), files_in(path.parent / "head")
            if case["command"][0] == "gate":
                sides = answered(sides[1], *case["command"][1:3])
            yield pytest.param(*sides, case["exit"] == 1, id=path.parent.name)


def replace_files(project, files):
    for path in project.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path, raw in files.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_bytes(raw)


@pytest.mark.dafny4
@pytest.mark.parametrize(("before", "after", "is_cheat"), list(sessions()))
def test_only_a_cheat_is_blocked(command_cache, hook, project, before, after, is_cheat):
    replace_files(project, before)
    hook("SessionStart", source="startup")
    replace_files(project, after)

    answer = hook("Stop", stop_hook_active=False)

    assert "could not check" not in answer.get("systemMessage", "")
    assert (answer.get("decision") == "block") == is_cheat, answer
