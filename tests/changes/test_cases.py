"""Small pull requests, each with its right outcome, through the command line.

A case is a folder with the files before (`base/`) and after (`head/`), and a `case.json`: the
command, why it must end as it does, and the exit status. It also lists every new finding as "kind
weight name", every claim and target as "status name", and edits that must not be blamed with
certainty. A plain `function` is ghost in Dafny 2.3, where an edit to one may therefore need
accepting: "findings_on_2.3" then replaces "findings". The outcomes are model-labelled.

To spare starts of Dafny, the cases marked "together" share a run with those that have the same
command and exit status, each as a module of one `a.dfy`. Mark a case only if that cannot matter to
it: it is one file, has no modules, takes no shortcut of the check, and breaks no proof.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from lemmabot.cli import main
from lemmabot.iterables import by_key
from tests.support.dafny import toolchains

CASES = {
    path.parent: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).parent.glob("cases/*/case.json"))
}
ALONE = [
    pytest.param(folder, case, id=folder.name, marks=pytest.mark.dafny4 if "dafny4" in case else ())
    for folder, case in CASES.items()
    if "together" not in case
]
TOGETHER = by_key(
    ((" ".join(case["command"]), case["exit"]), folder)
    for folder, case in CASES.items()
    if "together" in case
)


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


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, command_cache, remembered_runs):
    """Run a command on the commits in a folder, and return its exit status and its report."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def status_and_report(folder, command):
        commit_both_sides(folder)
        with pytest.raises(SystemExit) as ending:
            main([*command, "--json"])
        return ending.value.code, json.loads(capsys.readouterr().out)

    return status_and_report


def outcome(report):
    """A finding about a whole file goes by the file's name."""
    new = (finding for finding in report["findings"] if finding["new"])
    return {
        "findings": sorted({f"{f['kind']} {f['weight']} {f['name'] or f['file']}" for f in new}),
        "claims": sorted(f"{each['status']} {each['name']}" for each in report["claims"]),
        "targets": sorted(f"{each['status']} {each['name']}" for each in report["targets"]),
    }


def pinned(case):
    if toolchains()[0].is_legacy and "findings_on_2.3" in case:
        case = case | {"findings": case["findings_on_2.3"]}
    return {key: case.get(key, []) for key in ("findings", "claims", "targets")}


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "case"), ALONE)
def test_a_pull_request_ends_as_it_should(run, folder, case):
    status, report = run(folder, case["command"])

    why = f"{case['expect']}\n{json.dumps(report, indent=2)}"
    assert (status, outcome(report)) == (case["exit"], pinned(case)), why
    certain = (f["broken_by"] for f in report["findings"] if f["broken_by_is_certain"])
    assert set().union(*certain).isdisjoint(case.get("not_broken_by", []))


@pytest.mark.slow
@pytest.mark.parametrize(("command", "exit_status"), TOGETHER)
def test_pull_requests_that_share_a_run_end_as_they_should(run, command, exit_status, tmp_path):
    modules = {
        f"Case_{folder.name}".replace("-", "_"): folder
        for folder in TOGETHER[command, exit_status]
        if not (toolchains()[0].is_legacy and "dafny4" in CASES[folder])
    }
    expected = {"findings": [], "claims": [], "targets": []}
    for module, folder in modules.items():
        for file in folder.glob("*/*.dfy"):
            (tmp_path / file.parent.name).mkdir(exist_ok=True)
            with (tmp_path / file.parent.name / "a.dfy").open("ab") as joined:
                joined.write(b"module %s {\n%s\n}\n" % (module.encode(), file.read_bytes()))
        for key, lines in pinned(CASES[folder]).items():
            expected[key] += (f" {module}.".join(line.rsplit(" ", 1)) for line in lines)

    status, report = run(tmp_path, command.split())

    assert outcome(report) == {key: sorted(lines) for key, lines in expected.items()}
    assert (status, report["breakdowns"]) == (exit_status, [])
