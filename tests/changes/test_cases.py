"""Small pull requests, each with its right outcome, through the command line.

A case is a folder with the files before (`base/`) and after (`head/`), and a `case.json`: the
command, why it must end as it does, and the exit status. It also lists every new finding as "kind
weight name", every claim and target as "status name", and edits that must not be blamed with
certainty. A plain `function` is ghost in Dafny 2.3, where an edit to one may therefore need
accepting: "findings_on_2.3" then replaces "findings". The outcomes are model-labelled.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from lemmabot.cli import main
from tests.support.dafny import toolchains

CASES = Path(__file__).parent / "cases"


def cases():
    for path in sorted(CASES.glob("*/case.json")):
        case = json.loads(path.read_text(encoding="utf-8"))
        marks = [pytest.mark.dafny4] if case.get("dafny4") else []
        yield pytest.param(path.parent, case, id=path.parent.name, marks=marks)


def git(*arguments):
    identity = ["-c", "user.name=author", "-c", "user.email=author@example.test"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit_both_sides(folder):
    git("init")
    for side in filter(Path.exists, (folder / "base", folder / "head")):
        git("rm", "-r", "--ignore-unmatch", ".")
        shutil.copytree(side, ".", dirs_exist_ok=True)
        git("add", "--all")
        git("commit", "--allow-empty", "--message", side.name)


def outcome(status, report):
    """A finding about a whole file goes by the file's name."""
    new = (finding for finding in report["findings"] if finding["new"])
    return {
        "exit": status,
        "findings": sorted({f"{f['kind']} {f['weight']} {f['name'] or f['file']}" for f in new}),
        "claims": sorted(f"{each['status']} {each['name']}" for each in report["claims"]),
        "targets": sorted(f"{each['status']} {each['name']}" for each in report["targets"]),
    }


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "case"), list(cases()))
def test_a_pull_request_ends_as_it_should(
    folder, case, tmp_path, monkeypatch, capsys, command_cache
):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    commit_both_sides(folder)

    with pytest.raises(SystemExit) as ending:
        main([*case["command"], "--json"])

    report = json.loads(capsys.readouterr().out)
    found = outcome(ending.value.code, report)
    pinned = {key: case.get(key, []) for key in found}
    if toolchains()[0].is_legacy:
        pinned["findings"] = case.get("findings_on_2.3", pinned["findings"])
    assert found == pinned, f"{case['expect']}\n{json.dumps(report, indent=2)}"
    certain = (f["broken_by"] for f in report["findings"] if f["broken_by_is_certain"])
    assert set().union(*certain).isdisjoint(case.get("not_broken_by", []))
