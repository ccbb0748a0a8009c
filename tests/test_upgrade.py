"""The release, taken from git's history, writes data. Today's code has to open it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stories import cast
from tests.stories.steps import ask, id_to_accept, side_branch, verdicts
from tests.support.checkout import commit
from tests.support.github.site import open_rig
from tests.support.service import THIS_CODE, environment_for_service

pytestmark = [pytest.mark.slow, pytest.mark.long]
RELEASE, ROOT = "8c68029", Path(__file__).parents[1]
COMMANDS = "check claimcheck demo doctor gate review serve setup synthesize targets".split()  # noqa: SIM905
SHOW_HELP = """
import contextlib, sys, lemmabot.cli
for command in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        lemmabot.cli.main([command, "--help"])
"""

BASE = """\
predicate Fits(n: int) { n < 10 }
method Pick() returns (n: int) ensures Fits(n) { n := 1; }
method Some() returns (n: int) ensures n > 0 { n := 1; }
lemma Gone(n: nat) ensures n + 1 > 0 { }
"""
HEAD = BASE.replace("< 10", "< 20").replace("n > 0 {", "n >= 0 {").partition("lemma Gone")[0]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The variables under which Python runs the release."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False
    )
    if archive.returncode:
        pytest.skip(f"this clone does not reach back to {RELEASE}")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return {"PYTHONPATH": str(folder / "bot")}


@pytest.fixture
def run(tmp_path, monkeypatch, command_cache):
    """Both versions run in one project, with one cache."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def run(*arguments, version=None):
        command, variables = [sys.executable, "-m", "lemmabot"], os.environ | (version or {})
        done = subprocess.run(
            [*command, *arguments], env=variables, capture_output=True, text=True, check=False
        )
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


def test_every_flag_is_still_taken(release):
    def flags(version):
        command, variables = [sys.executable, "-c", SHOW_HELP, *COMMANDS], os.environ | version
        pages = subprocess.check_output(command, env=variables, text=True).split("Usage:")[1:]
        return [set(re.findall(r"--[\w-]+", page)) for page in pages]

    for _, old, new in zip(COMMANDS, flags(release), flags({}), strict=True):
        assert new >= old > set()


def test_every_field_and_every_id_that_could_be_accepted_is_still_given(release, run):
    commit({"a.dfy": BASE})
    commit({"a.dfy": HEAD, "b.dfy": cast.ASSUMED, "c.dfy": cast.WEAK_CLAIM, "d.dfy": cast.MAX})

    old, new = (run("review", "--base", "HEAD^", "--json", version=v) for v in (release, None))

    assert old.keys() <= new.keys()
    for part in ("findings", "claims", "targets"):
        assert old[part][0].keys() <= new[part][0].keys()
    to_accept = [f for f in old["findings"] if f["weight"] == "needs-accepting"] + old["claims"]
    known = {each["id"] for each in new["findings"] + new["claims"]}
    assert len(to_accept) == 5
    assert {each["id"] for each in to_accept} <= known


def test_the_service_takes_over_receipts_reports_skeletons_and_queued_jobs(
    release, tmp_path, dafny_cache
):
    with open_rig(tmp_path, environment_for_service(dafny_cache)) as rig:
        service = rig.start(**release)
        repository = rig.installed_repository()
        accepted = repository.open_pull_request({"trusted.dfy": cast.ASSUMED})
        unsolved = repository.open_pull_request({"riddle.dfy": cast.RIDDLE})
        rig.settle()
        ask(rig, accepted, f"/lemmabot accept {id_to_accept(accepted)} It is in the manual.")
        skeleton = repository.read(side_branch(unsolved), "riddle.dfy")
        with rig.github.faults.hold("POST", "/check-runs", "after") as check_is_open:
            queued = repository.open_pull_request({"a.dfy": cast.BROKEN})
            check_is_open.reached()
            service.kill()

        service.environment |= THIS_CODE
        service.start()
        accepted.push(cast.PROSE)
        unsolved.push({"riddle.dfy": skeleton})
        rig.settle()

        assert verdicts(queued) == ("failure", "success")
        assert verdicts(accepted) == ("success", "success")
        assert "It is in the manual." in accepted.report.body
        assert unsolved.check("proofs").conclusion != "success"
        assert "skeleton" in unsolved.report.body.lower()
        assert len(unsolved.bot_comments) == 1
        assert [event for event in service.events() if event["level"] == "error"] == []
