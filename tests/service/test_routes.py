import hmac
import http.client
import json
import resource
import socket
import sys
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from lemmabot.service.routes import MAX_BODY_BYTES
from tests.support.github.site import open_rig
from tests.support.processes import eventually
from tests.support.service import environment_for_service, stages


@pytest.fixture(scope="module")
def rig(tmp_path_factory, dafny_cache):
    with open_rig(tmp_path_factory.mktemp("routes"), environment_for_service(dafny_cache)) as rig:
        rig.start(LEMMABOT_ACCOUNTS="acme")
        yield rig


def post(rig, body, **changed):
    signature = hmac.new(rig.app.webhook_secret.encode(), body, "sha256").hexdigest()
    usual = {
        "GitHub_Event": "ping",
        "GitHub_Delivery": "1",
        "Hub_Signature_256": f"sha256={signature}",
    }
    headers = {f"X-{n.replace('_', '-')}": value for n, value in (usual | changed).items() if value}
    with closing(http.client.HTTPConnection("127.0.0.1", rig.service.port)) as connection:
        connection.request("POST", "/webhook", body, headers)
        reply = connection.getresponse()
        return reply.status, json.load(reply)["result"]


def held_pull_request(rig, name):
    repository = rig.installed_repository(name)
    with rig.github.webhooks.held() as held:
        pull = repository.open_pull_request({"notes.txt": "No Dafny here.\n"})
    return pull, next(delivery for delivery in held if delivery.event == "pull_request")


def measured(rig, name, **labels):
    families = text_string_to_metric_families(rig.service.get("/metrics"))
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and s.labels == labels)


def test_a_bad_signature_gets_401_and_starts_nothing(rig):
    pull, delivery = held_pull_request(rig, "acme/forged")
    body = json.dumps(delivery.payload).encode()
    sha1 = hmac.new(rig.app.webhook_secret.encode(), body, "sha1").hexdigest()
    for signature in ("", "sha256=" + "0" * 64, f"sha1={sha1}", "sha256=é"):
        answer = post(rig, body, GitHub_Event="pull_request", Hub_Signature_256=signature)
        assert answer == (401, "bad_signature")
    rig.settle()
    assert pull.checks == []


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"payload=%7B%7D", {}),
        (b"[]", {}),
        (b"\xff", {}),
        pytest.param(b"[" * 400_000, {}, id="deep"),
        (b"{}", {"GitHub_Delivery": ""}),
        (b"{}", {"GitHub_Event": ""}),
        (b'{"action": "opened", "installation": {"id": 1}}', {"GitHub_Event": "pull_request"}),
    ],
)
def test_a_signed_delivery_that_github_would_not_send_gets_400(rig, body, headers):
    assert post(rig, body, **headers) == (400, "malformed")


def test_events_that_call_for_nothing_are_answered_up_to_githubs_own_size(rig):
    assert post(rig, b'{"zen": "ok"}') == (202, "ignored")
    assert post(rig, b"{}".ljust(MAX_BODY_BYTES), GitHub_Event="new_kind") == (202, "ignored")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_larger_body_is_refused_before_it_has_ended(rig, chunked):
    size = MAX_BODY_BYTES + 1
    rest = f"Content-Length: {size}\r\n\r\n"
    if chunked:
        rest = f"Transfer-Encoding: chunked\r\n\r\n{size:x}\r\n{' ' * size}"
    with socket.create_connection(("127.0.0.1", rig.service.port), timeout=60) as connection:
        connection.sendall(f"POST /webhook HTTP/1.1\r\nHost: test\r\n{rest}".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_account_that_is_not_listed_gets_nothing(rig):
    pull, delivery = held_pull_request(rig, "other/proofs")
    assert rig.github.webhooks.send(delivery).status_code == 202
    rig.settle()
    assert pull.checks == []


def test_a_delivery_runs_once_and_shows_in_the_log_and_the_metrics(rig):
    before = measured(rig, "lemmabot_stages_total", stage="proofs", outcome="success")
    pull, delivery = held_pull_request(rig, "acme/twice")
    with rig.github.faults.hold("GET", "/comments") as hold:
        assert [rig.github.webhooks.send(delivery).status_code for _ in range(3)] == [202] * 3
        hold.reached()
        assert measured(rig, "lemmabot_queue_depth", queue="proofs", state="running") == 1
        assert not rig.service.is_idle()
    rig.settle()

    assert [check.conclusion for check in pull.checks] == ["success", "success"]
    [logged] = [e for e in stages(rig.service, "intake") if e["delivery"] == delivery.guid]
    assert (logged["repository"], logged["pull_request"]) == ("acme/twice", pull.number)
    assert all(json.loads(line) for line in rig.service.log().splitlines())
    assert measured(rig, "lemmabot_queue_depth", queue="proofs", state="running") == 0
    assert measured(rig, "lemmabot_stages_total", stage="proofs", outcome="success") == before + 1
    assert measured(rig, "lemmabot_stage_seconds_sum", stage="proofs") > 0


def test_a_job_sits_out_an_outage_of_github_without_holding_a_slot(rig):
    pull, delivery = held_pull_request(rig, "acme/outage")
    rig.github.faults.refuse("POST", "/check-runs", 503, times=None)
    rig.github.webhooks.send(delivery)
    eventually(lambda: rig.service.events("stage postponed"))
    rig.github.faults.clear()
    eventually(lambda: not measured(rig, "lemmabot_queue_depth", queue="proofs", state="running"))
    assert pull.checks == []
    rig.settle()
    assert [check.conclusion for check in pull.checks] == ["success", "success"]


def test_a_pull_requests_events_are_handled_in_the_order_of_their_arrival(rig):
    _, delivery = held_pull_request(rig, "acme/order")
    arrivals = [f"order-{letter}" for letter in "zyxwv"]
    with rig.github.faults.hold("GET", "/pulls/"):
        for name in arrivals:
            body = json.dumps(delivery.payload).encode()
            post(rig, body, GitHub_Event="pull_request", GitHub_Delivery=name)
    rig.settle()
    handled = [record["delivery"] for record in stages(rig.service, "intake")]
    assert handled[-len(arrivals) :] == arrivals


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process")
def test_a_service_that_cannot_write_is_not_healthy(rig):
    def status():
        with closing(http.client.HTTPConnection("127.0.0.1", rig.service.port)) as connection:
            connection.request("GET", "/healthz")
            return connection.getresponse().status

    rig.settle()
    usual = resource.prlimit(rig.service.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(rig.service.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        assert status() == 503
    finally:
        resource.prlimit(rig.service.pid, resource.RLIMIT_FSIZE, usual)
    assert status() == 200
