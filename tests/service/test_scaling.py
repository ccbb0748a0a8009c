import subprocess
import sys
import threading

import pytest

from benchmarks.speed_sources import small_file
from tests.stories.cast import RIDDLE, riddle_reply
from tests.stories.steps import opening_event
from tests.support.anthropic import Says
from tests.support.processes import eventually
from tests.support.service import concluded, stages


@pytest.fixture
def shared(postgres):
    return {"LEMMABOT_DATABASE_URL": postgres.new_database()}


@pytest.mark.long
def test_a_dead_workers_job_moves_to_a_peer_with_its_cache_and_its_spending(rig, api, shared):
    stalled = Says("", after=threading.Event())
    api.script(riddle_reply(2, 3), stalled, stalled)
    web = rig.start("serve", "--webhooks-only", **shared)
    first = rig.start("worker", **shared, **api.environment, LEMMABOT_WORKER_TIMEOUT_SECONDS="8")
    pull = rig.installed_repository().open_pull_request({"a.dfy": RIDDLE})
    eventually(lambda: len(api.requests) == 2)
    peer = rig.start("worker", **shared, **api.environment, LEMMABOT_WORKER_TIMEOUT_SECONDS="8")
    assert not stages(peer, "model")

    first.kill()
    eventually(lambda: len(api.requests) == 3)
    finished, interrupted, repeated = (request.text for request in api.requests)
    assert finished != interrupted == repeated
    assert (len(stages(peer, "proofs")), len(stages(peer, "model"))) == (0, 1)
    assert "\nlemmabot_spent_today_usd 0.0\n" not in web.get("/metrics")

    # Another process takes this push, and the peer's model call still ends.
    old_head = pull.head_sha
    pull.push({"a.dfy": None})
    assert api.requests[2].hung_up.wait(60)
    rig.settle()
    assert pull.check("claims", old_head).conclusion == "cancelled"
    assert pull.check("proofs").conclusion == "success"
    assert not stages(web, "proofs")


@pytest.mark.long
def test_neither_a_busy_installation_nor_a_long_synthesis_holds_up_another_check(rig, api, shared):
    model_answers = threading.Event()
    api.script(Says(riddle_reply(101, 103), after=model_answers))
    service = rig.start(**shared, **api.environment, LEMMABOT_JOBS="2")
    busy, quiet = rig.installed_repository("busy/proofs"), rig.installed_repository("quiet/proofs")
    synthesizing = busy.open_pull_request({"a.dfy": RIDDLE})
    eventually(lambda: api.requests)

    same_installation = busy.open_pull_request({"a.dfy": small_file(1)})
    assert concluded(same_installation, "proofs") == "success"

    with rig.github.faults.hold("GET", "/busy/proofs/issues/.*/comments") as slot_is_taken:
        crowd = [busy.open_pull_request({"notes.txt": f"{n}\n"}) for n in range(4)]
        slot_is_taken.reached()
        waiting = 'lemmabot_queue_depth{queue="proofs",state="waiting"} 3.0'
        eventually(lambda: waiting in service.get("/metrics"))
        assert concluded(quiet.open_pull_request({"notes.txt": "\n"}), "proofs") == "success"
        assert not any(check.conclusion for pull in crowd for check in pull.checks)

    assert synthesizing.check("claims").conclusion is None
    model_answers.set()
    rig.settle()
    assert [pull.check("proofs").conclusion for pull in crowd] == ["success"] * 4
    assert "\nlemmabot_model_calls_total 1.0\n" in service.get("/metrics")


def test_without_its_database_a_delivery_is_not_answered_as_stored(rig, postgres, shared):
    rig.start(**shared)
    repository = rig.installed_repository()
    rig.settle()
    with rig.github.webhooks.held() as held:
        pull = repository.open_pull_request({"notes.txt": "\n"})
    postgres.stop()
    try:
        refused = rig.github.webhooks.send(opening_event(held))
    finally:
        postgres.start()
    assert refused.status_code != 202

    assert rig.github.webhooks.send(refused).status_code == 202
    assert concluded(pull, "proofs") == "success"
    assert "database-password" not in rig.service.log()


def test_a_worker_is_refused_without_postgresql(credentials, tmp_path):
    environment = {**credentials, "LEMMABOT_DATA_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "lemmabot", "worker"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "Set LEMMABOT_DATABASE_URL" in done.stderr
