import os
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from benchmarks.speed_sources import ENDLESS_PROOF, small_file
from tests.stories.cast import RIDDLE, riddle_reply
from tests.support.anthropic import KEY, Says
from tests.support.processes import (
    eventually,
    needs_proc,
    wait_for_solver,
    wait_until_gone,
)
from tests.support.service import concluded, stages

NO_DAFNY = {"notes.txt": "No Dafny here.\n"}


def data_of(rig):
    return rig.folder / "process-0/data"


def query(rig, statement):
    with closing(sqlite3.connect(data_of(rig) / "lemmabot.sqlite")) as database, database:
        return database.execute(statement).fetchall()


@needs_proc
def test_a_newer_push_stops_the_solver_or_the_model_and_closes_the_old_check(hub_with_model):
    hub, api = hub_with_model, hub_with_model.model
    api.script(Says("", after=threading.Event()))
    pull = hub.open_pull_request({"riddle.dfy": ENDLESS_PROOF})
    solving, first = wait_for_solver(hub.service.pid), pull.head_sha

    second = pull.push({"riddle.dfy": RIDDLE})
    wait_until_gone(solving)
    assert concluded(pull, "proofs", first) == "cancelled"

    [request] = eventually(lambda: api.requests)
    pull.push({"riddle.dfy": None})
    assert request.hung_up.wait(60)
    hub.settle()
    assert pull.check("claims", second).conclusion == "cancelled"
    assert pull.check("proofs").conclusion == "success"


@needs_proc
@pytest.mark.long
def test_a_job_survives_kills_while_verifying_asking_and_publishing(rig, api):
    api.script(riddle_reply(2, 3), Says("", after=threading.Event()), riddle_reply(101, 103))
    service = rig.start(**api.environment)
    pull = rig.installed_repository().open_pull_request({"a.dfy": RIDDLE + small_file(1)})

    solving = wait_for_solver(service.pid)
    service.kill()
    wait_until_gone(solving)
    service.start()

    eventually(lambda: len(api.requests) == 2)
    service.kill()
    with rig.github.faults.hold("POST", "/reviews", "after") as review_is_stored:
        service.start()
        review_is_stored.reached()
        service.kill()
    service.start()
    rig.settle()

    finished, interrupted, repeated = (request.text for request in api.requests)
    assert finished != interrupted == repeated
    assert pull.report.status_of("Riddle") == "VERIFIED"
    assert (len(pull.bot_comments), len(pull.reviews), len(pull.threads)) == (1, 1, 1)
    assert [check.status for check in pull.checks] == ["completed", "completed"]
    assert len(pull.repo.log(f"lemmabot/pr-{pull.number}", since=pull.head_sha)) == 1
    assert not list(data_of(rig).glob("scratch/*/*"))

    files = [path for path in (rig.folder / "process-0").rglob("*") if path.is_file()]
    written = b"".join(path.read_bytes() for path in files).decode(errors="replace")
    for secret in ("ghs_", KEY, rig.app.webhook_secret, rig.app.private_key.splitlines()[1]):
        assert secret not in written + pull.report.body
    assert "[redacted]" not in service.log()


def test_an_upgrade_finishes_old_jobs_recovers_missed_deliveries_and_removes_old_data(rig):
    service = rig.start(LEMMABOT_CACHE_DIR="")
    forgotten = rig.installed_repository("acme/forgotten")
    forgotten.open_pull_request(NO_DAFNY)
    rig.settle()
    old_jobs = query(rig, "SELECT workflow_uuid FROM workflow_status")
    old_files = [*data_of(rig).glob("mirrors/*"), *data_of(rig).glob("cache/*/[0-9]*/*/*")]
    assert old_jobs
    assert len(old_files) > 1

    repository = rig.installed_repository()
    with rig.github.faults.hold("POST", "/check-runs", "after") as check_is_open:
        interrupted = repository.open_pull_request(NO_DAFNY)
        check_is_open.reached()
        service.kill()
    missed = repository.open_pull_request({"other.txt": "Sent while nobody listened.\n"})
    rig.github.webhooks.wait()

    query(rig, "UPDATE lemmabot_deployment SET format = 0")
    query(rig, "UPDATE workflow_status SET application_version = '0'")
    query(rig, "UPDATE workflow_status SET completed_at = 1 WHERE status = 'SUCCESS'")
    for path in old_files:
        os.utime(path, (1, 1))
    (data_of(rig) / "scratch/dead-worker/files").mkdir(parents=True)
    service.start()
    rig.settle()

    for pull in (interrupted, missed):
        assert [check.conclusion for check in pull.checks] == ["success", "success"]
    assert not set(old_jobs) & set(query(rig, "SELECT workflow_uuid FROM workflow_status"))
    assert not [path for path in old_files if path.exists()]
    assert (data_of(rig) / f"mirrors/{repository.id}.git").exists()
    assert [folder.name for folder in data_of(rig).glob("scratch/*")] == ["local"]


def test_sigterm_lets_a_running_stage_finish_and_leaves_the_rest_for_the_next_start(rig):
    service = rig.start(LEMMABOT_DRAIN_SECONDS="300")
    with rig.github.faults.hold("GET", "/comments") as stage_has_begun:
        pull = rig.installed_repository().open_pull_request({"a.dfy": small_file(1)})
        stage_has_begun.reached()
        os.kill(service.pid, signal.SIGTERM)
        eventually(lambda: service.events("draining"))
    eventually(lambda: not service.is_running)
    assert service.stop() == 0
    assert (pull.check("proofs").conclusion, pull.check("claims").conclusion) == ("success", None)

    service.start()
    rig.settle()
    assert pull.check("claims").status == "completed"
    assert len(stages(service, "proofs")) == 1


@needs_proc
def test_a_stage_that_outlasts_its_time_or_crashes_too_often_ends_as_action_required(rig):
    service = rig.start(LEMMABOT_DRAIN_SECONDS="0")
    pull = rig.installed_repository().open_pull_request({"a.dfy": ENDLESS_PROOF})
    solving = wait_for_solver(service.pid)
    with rig.github.faults.hold("GET", "/issues/2/comments") as stage_has_begun:
        crashing = pull.repo.open_pull_request(NO_DAFNY)
        stage_has_begun.reached()
        assert service.stop() == 0
    wait_until_gone(solving)
    assert pull.check("proofs").conclusion is None
    its_stage = "workflow_uuid LIKE '%/pr-2/%/proofs-0'"
    query(rig, f"UPDATE workflow_status SET recovery_attempts = 99 WHERE {its_stage}")

    service.environment["LEMMABOT_JOB_SECONDS"] = "2"
    service.start()
    rig.settle()
    for each in (pull, crashing):
        assert [check.conclusion for check in each.checks] == ["action_required"] * 2
    [error] = [record for record in service.events() if record["level"] == "error"]
    assert "/pr-2/" in error["event"]
    service.log_path.write_text("")  # the fixture allows no error
