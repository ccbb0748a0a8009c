"""Small pull requests, each with its right outcome, through the command line.

A case is a folder with the files before (`base/`) and after (`head/`), and a `case.json`: the
command, its exit status, declarations that must have a new error, and why. The outcomes are
model-labelled.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from lemmabot.cli import main

CASES = Path(__file__).parent / "cases"


def cases():
    for path in sorted(CASES.glob("*/case.json")):
        case = json.loads(path.read_text(encoding="utf-8"))
        marks = [pytest.mark.dafny4] if case.get("dafny4") else []
        yield pytest.param(path.parent, case, id=path.parent.name, marks=marks)


def git(*arguments):
    identity = ["-c", "user.name=author", "-c", "user.email=author@example.test"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "case"), list(cases()))
def test_a_pull_request_ends_as_it_should(
    folder, case, tmp_path, monkeypatch, capsys, command_cache
):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    git("init")
    for side in filter(Path.exists, (folder / "base", folder / "head")):
        git("rm", "-r", "--ignore-unmatch", ".")
        shutil.copytree(side, ".", dirs_exist_ok=True)
        git("add", "--all")
        git("commit", "--allow-empty", "--message", side.name)

    with pytest.raises(SystemExit) as ending:
        main([*case["command"], "--json"])

    report = json.loads(capsys.readouterr().out)
    assert ending.value.code == case["exit"], f"{case['expect']}\n{json.dumps(report, indent=2)}"
    failing = {f["name"] for f in report["findings"] if f["kind"] == "error" and f["new"]}
    assert failing >= set(case.get("errors", []))
