"""The Action's steps, with the runner's files and variables."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from lemmabot.cli import action_cache, main
from lemmabot.cli.commands import action
from lemmabot.cli.commands.init import WORKFLOW_PATH
from lemmabot.config import CONFIG_PATH
from tests.support.checkout import commit, git

ROOT = Path(__file__).parents[2]
CONTRACT = "method Fee(n: nat) returns (r: int) ensures r > n { r := n + 1; }\n"
PULL = {"pull_request": {"base": {"ref": "main"}, "head": {"sha": "a" * 40}}}
QUEUE = {"merge_group": {"base_ref": "refs/heads/main"}}
FORK = {
    "pull_request": {
        "base": {"ref": "main", "repo": {"id": 1}},
        "head": {"sha": "a" * 40, "repo": {"id": 2}},
    }
}
FALSE_LEMMA = "lemma Wrong(n: nat)\n  ensures n > 0\n{\n}\n"


def push_after(before):
    return {"ref": "refs/heads/main", "before": before, "repository": {"default_branch": "main"}}


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(arguments))
    return ending.value.code


@pytest.fixture
def clone(tmp_path, monkeypatch, command_cache):
    (tmp_path / "clone").mkdir()
    monkeypatch.chdir(tmp_path / "clone")
    commit({"fee.dfy": CONTRACT})


@pytest.fixture
def job(clone, tmp_path, monkeypatch):
    commit({CONFIG_PATH: 'accepted = ".github/lemmabot-accepted"\n'})
    git("update-ref", "refs/remotes/origin/main", "HEAD")

    def play(name, event, *arguments, **settings):
        files = {
            f"GITHUB_{name}": tmp_path / name for name in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")
        }
        for variable, file in files.items():
            file.write_text(json.dumps(event) if variable.endswith("PATH") else "")
        variables = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": name, "RUNNER_TEMP": tmp_path}
        with monkeypatch.context() as patch:
            for variable, value in (files | variables | settings).items():
                patch.setenv(variable, str(value))
            status = run("action", *arguments)
        outputs = dict(
            line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()
        )
        return status, outputs, files["GITHUB_STEP_SUMMARY"].read_text()

    return play


@pytest.mark.usefixtures("remembered_runs")
def test_a_contract_change_fails_the_job_until_it_is_accepted(job, capsys):
    before = git("rev-parse", "HEAD")
    commit({"fee.dfy": CONTRACT.replace("r > n", "r >= n")})

    status, outputs, summary = job("pull_request", PULL)

    assert (status, outputs) == (1, {"conclusion": "failure"})
    assert "::error file=fee.dfy,line=1" in capsys.readouterr().out.replace("::warning", "::error")
    identity = summary.partition("lemmabot accept ")[2].split()[0]

    assert run("accept", identity, "Free orders exist now.", "--base", "origin/main") == 0
    commit({})

    push = push_after(before)
    for name, event in (("pull_request", PULL), ("merge_group", QUEUE), ("push", push)):
        status, outputs, summary = job(name, event)
        assert (status, outputs) == (0, {"conclusion": "success"})
        assert "Free orders exist now." in summary


@pytest.mark.slow
def test_a_verified_body_comes_as_a_patch_and_no_verdict_is_stored(job, tmp_path):
    commit({"next.dfy": "method Next(x: int) returns (y: int) ensures y == x + 1\n"})

    status, outputs, summary = job("pull_request", PULL, CACHE_ARCHIVE=tmp_path / "cache.tar")

    assert (status, "```diff" in summary, "cache-key" in outputs) == (1, True, False)
    assert {kind.name for kind in (tmp_path / "cache").iterdir()} == {"standard-library", "version"}
    git("apply", outputs["patch"])
    assert "y := x + 1;" in Path("next.dfy").read_text()


@pytest.mark.slow
def test_a_push_asks_no_model_writes_nothing_saves_the_cache_and_keeps_old_alerts(
    job, api, tmp_path
):
    before = commit({"old.dfy": FALSE_LEMMA})
    unwritten = "// Requirement: It grows.\nmethod Next(x: int) returns (y: int) ensures y > x\n"
    commit({"next.dfy": unwritten})
    archive, sarif = tmp_path / "cache.tar", tmp_path / "out.sarif"

    status, outputs, _ = job(
        "push", push_after(before), CACHE_ARCHIVE=archive, INPUT_SARIF=sarif, **api.environment
    )

    assert (status, api.requests, "patch" in outputs) == (1, [], False)
    action_cache.unpack(archive, outputs["cache-key"], tmp_path / "restored")
    assert list((tmp_path / "restored").iterdir())
    results = json.loads(sarif.read_text())["runs"][0]["results"]
    states = {r["message"]["text"].partition(":")[0]: r["baselineState"] for r in results}
    assert states == {"Wrong": "unchanged", "Next": "new"}


@pytest.mark.slow
def test_annotations_are_on_the_lines_of_the_head_and_not_of_the_merge(job, capsys):
    git("switch", "--create", "topic")
    head = commit({"fee.dfy": CONTRACT + FALSE_LEMMA})
    git("switch", "main")
    git("update-ref", "refs/remotes/origin/main", commit({"fee.dfy": "// A\n" * 8 + CONTRACT}))
    git("merge", "--no-edit", "topic")
    Path(CONFIG_PATH).with_name("quick.toml").write_text("synthesis.automatic = false")
    event = {"pull_request": {"base": {"ref": "main"}, "head": {"sha": head}}}

    _, _, summary = job("pull_request", event, INPUT_SETTINGS=".github/quick.toml")

    (annotation,) = [line for line in capsys.readouterr().out.splitlines() if "::error" in line]
    assert annotation.startswith("::error file=fee.dfy,line=4,")
    assert "fee.dfy:12" in summary


def test_a_fork_needs_none_of_the_provider_s_secrets(job):
    foundry = {
        "LEMMABOT_MODEL_PROVIDER": "foundry",
        "ANTHROPIC_FOUNDRY_BASE_URL": "http://127.0.0.1:9",
    }
    assert job("pull_request", FORK, **foundry)[0] == 0
    assert job("pull_request", PULL, **foundry)[0] == 2


def test_a_changed_pin_installs_both_releases(job, monkeypatch):
    git("update-ref", "refs/remotes/origin/main", commit({CONFIG_PATH: 'dafny.version = "4.1.0"'}))
    commit({CONFIG_PATH: 'dafny.version = "4.3.0"'})
    installed = []
    monkeypatch.setattr(action, "install", lambda pin, **_: installed.append(pin))

    job("pull_request", PULL, INPUT_INSTALL_DAFNY="true")

    assert installed == ["4.1.0", "4.3.0"]


class CacheList(BaseHTTPRequestHandler):
    """Lists a pull request's entry first, as if the query's `ref` had been ignored."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        address = urlsplit(self.path)
        (ref,) = parse_qs(address.query)["ref"]
        saved = {"refs/pull/1/merge": "1" * 64, ref: "2" * 64}
        entries = [{"ref": r, "key": action_cache.KEY_PREFIX + key} for r, key in saved.items()]
        is_known = (address.path, ref) == ("/repos/o/r/actions/caches", "refs/heads/trunk")
        self.send_response(
            200 if is_known and self.headers["Authorization"] == "Bearer dummy" else 403
        )
        self.end_headers()
        self.wfile.write(json.dumps({"actions_caches": entries}).encode())


def test_only_a_key_that_the_default_branch_saved_is_restored(job, capsys):
    event = PULL | {"repository": {"default_branch": "trunk"}}
    with ThreadingHTTPServer(("127.0.0.1", 0), CacheList) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        site = {
            "GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}",
            "GITHUB_REPOSITORY": "o/r",
        }
        allowed = job("pull_request", event, "--find-cache", JOB_TOKEN="dummy", **site)
        refused = job("pull_request", event, "--find-cache", JOB_TOKEN="another", **site)
        server.shutdown()

    assert allowed[:2] == (0, {"key": action_cache.KEY_PREFIX + "2" * 64})
    assert refused[:2] == (0, {})
    assert "actions: read" in capsys.readouterr().out


def test_another_archive_under_the_same_key_is_not_unpacked(tmp_path):
    (tmp_path / "saved").mkdir()
    keys = []
    for verdict in ("failed", "proved"):
        (tmp_path / "saved/entry").write_text(verdict)
        keys.append(action_cache.pack(tmp_path / "saved", tmp_path / "cache.tar"))

    action_cache.unpack(tmp_path / "cache.tar", keys[0], tmp_path / "restored")

    assert not (tmp_path / "restored").exists()


@pytest.mark.parametrize(
    ("system", "processor", "dafny", "complaint"),
    [
        ("Linux", "X64", "absent", ""),
        ("macOS", "ARM64", "absent", ""),
        ("Linux", "ARM64", "sh", ""),
        ("Linux", "ARM64", "absent", "no release for Linux on ARM64"),
        ("Windows", "X64", "sh", "needs Linux or macOS"),
    ],
)
def test_the_first_step_names_a_runner_that_cannot_be_served(system, processor, dafny, complaint):
    first = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]["run"]
    runner = {"RUNNER_OS": system, "RUNNER_ARCH": processor, "INPUT_INSTALL_DAFNY": "true"}
    settings = os.environ | runner | {"LEMMABOT_DAFNY": dafny}

    done = subprocess.run(["bash", "-e", "-c", first], env=settings, capture_output=True, text=True)

    assert (done.returncode, complaint in done.stdout) == (2 if complaint else 0, True)


def test_the_action_brings_its_python_and_keeps_a_key_from_the_jobs_env():
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    python, install, review = (
        next(step for step in steps if step["name"] == name)
        for name in ("Get Python", "Install lemmabot", "Review")
    )

    assert python["uses"].startswith("actions/setup-python@")
    assert install["env"]["PYTHON"] == f"${{{{ steps.{python['id']}.outputs.python-path }}}}"
    assert review["env"]["ANTHROPIC_API_KEY"].endswith("|| env.ANTHROPIC_API_KEY }}")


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


@pytest.mark.usefixtures("remembered_runs")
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
