"""`init`, and then the Action's step, with the runner's files and variables."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lemmabot.cli import main
from lemmabot.cli.commands.init import WORKFLOW_PATH
from lemmabot.config import CONFIG_PATH

ROOT = Path(__file__).parents[2]
CONTRACT = "method Fee(n: nat) returns (r: int) ensures r > n { r := n + 1; }\n"
PULL = {"pull_request": {"base": {"ref": "main"}, "head": {"sha": "a" * 40}}}
QUEUE = {"merge_group": {"base_ref": "refs/heads/main"}}


def git(*arguments):
    identity = ["-c", "user.name=author", "-c", "user.email=author@example.test"]
    return subprocess.run(
        ["git", *identity, *arguments], check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
    git("add", "--all")
    git("commit", "--allow-empty", "--message", "Edit")


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(arguments))
    return ending.value.code


@pytest.fixture
def clone(tmp_path, monkeypatch, command_cache):
    (tmp_path / "clone").mkdir()
    monkeypatch.chdir(tmp_path / "clone")
    git("init", "--initial-branch=main")
    commit({"fee.dfy": CONTRACT})


@pytest.fixture
def job(clone, tmp_path, monkeypatch):
    commit({CONFIG_PATH: 'accepted = ".github/lemmabot-accepted"\n'})
    git("update-ref", "refs/remotes/origin/main", "HEAD")

    def play(name, event):
        files = {
            f"GITHUB_{name}": tmp_path / name for name in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")
        }
        for variable, file in files.items():
            file.write_text(json.dumps(event) if variable.endswith("PATH") else "")
        variables = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": name, "RUNNER_TEMP": tmp_path}
        with monkeypatch.context() as patch:
            for variable, value in (files | variables).items():
                patch.setenv(variable, str(value))
            status = run("action")
        outputs = dict(
            line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()
        )
        return status, outputs, files["GITHUB_STEP_SUMMARY"].read_text()

    return play


@pytest.mark.slow
def test_a_contract_change_fails_the_job_until_it_is_accepted(job, capsys):
    before = git("rev-parse", "HEAD")
    commit({"fee.dfy": CONTRACT.replace("r > n", "r >= n")})

    status, outputs, summary = job("pull_request", PULL)

    assert (status, outputs) == (1, {"conclusion": "failure"})
    assert "::error file=fee.dfy,line=1" in capsys.readouterr().out.replace("::warning", "::error")
    identity = summary.partition("lemmabot accept ")[2].split()[0]

    assert run("accept", identity, "Free orders exist now.", "--base", "origin/main") == 0
    commit({})

    push = {"ref": "refs/heads/main", "before": before, "repository": {"default_branch": "main"}}
    for name, event in (("pull_request", PULL), ("merge_group", QUEUE), ("push", push)):
        status, outputs, summary = job(name, event)
        assert (status, outputs) == (0, {"conclusion": "success"})
        assert "Free orders exist now." in summary


@pytest.mark.slow
def test_a_verified_body_comes_as_a_patch_and_no_verdict_is_stored(job, tmp_path):
    commit({"next.dfy": "method Next(x: int) returns (y: int) ensures y == x + 1\n"})

    status, outputs, summary = job("pull_request", PULL)

    assert (status, "```diff" in summary) == (1, True)
    assert [kind.name for kind in (tmp_path / "cache").iterdir()] == ["version"]
    git("apply", outputs["patch"])
    assert "y := x + 1;" in Path("next.dfy").read_text()


@pytest.mark.parametrize(
    ("name", "event", "advice"),
    [
        ("issue_comment", {}, "Run it on pull"),
        ("pull_request", {}, "lacks a field"),
        ("merge_group", {"merge_group": {"base_ref": "refs/heads/absent"}}, "fetch-depth: 0"),
    ],
)
def test_a_job_that_cannot_be_judged_says_what_to_do(job, name, event, advice):
    status, outputs, summary = job(name, event)

    assert (status, outputs) == (2, {"conclusion": "could-not-run"})
    assert advice in summary.replace("\\", "")


def test_init_takes_over_the_pin_and_the_options_and_overwrites_nothing(clone, capsys):
    commit(
        {
            ".github/workflows/ci.yml": '# dafny-version: 4.0.0\nwith:\n  dafny-version: "4.8.1"\n',
            "Makefile": "v:\n\tdafny verify --function-syntax 3 --resource-limit=1e6 \\\n"
            "\t--unicode-char:false --allow-warnings --standard-libraries src/a.dfy\n",
        }
    )

    assert run("init", "--action", "acme/lemmabot@v1") == 0

    options = {
        "function-syntax": "3",
        "resource-limit": 10**6,
        "standard-libraries": True,
        "unicode-char": False,
    }
    assert tomllib.loads(Path(CONFIG_PATH).read_text())["dafny"] == {
        "version": "4.8.1",
        "options": options,
    }
    assert "uses: acme/lemmabot@v1" in Path(WORKFLOW_PATH).read_text()
    assert "Dafny 4.8.1 is pinned in .github/workflows/ci.yml" in capsys.readouterr().out

    Path(CONFIG_PATH).write_text("# Ours.\n")
    assert run("init") == 0
    assert Path(CONFIG_PATH).read_text() == "# Ours.\n"


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["zizmor", "check-jsonschema", "actionlint"])
def test_the_action_and_the_workflows_pass_their_linters(clone, tool):
    run("init", "--action", f"acme/lemmabot@{'a' * 40}")
    workflows = [WORKFLOW_PATH, *ROOT.glob(".github/workflows/*.yml")]
    arguments = {
        "zizmor": ["--offline", ROOT / "action.yml", *workflows],
        "check-jsonschema": ["--builtin-schema", "vendor.github-actions", ROOT / "action.yml"],
        "actionlint": workflows,
    }
    folders = f"{Path(sys.executable).parent}:{ROOT}/.tools/actionlint/bin"
    program = shutil.which(tool, path=folders) or shutil.which(tool)
    if program is None and tool == "actionlint":
        pytest.skip("actionlint comes from conda-forge, and micromamba is not installed")

    linted = subprocess.run([program, *arguments[tool]], capture_output=True, text=True)

    assert linted.returncode == 0, linted.stdout + linted.stderr
