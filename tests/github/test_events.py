import json

import pytest

from lemmabot.github.api.webhooks import (
    Event,
    EventKind,
    MalformedEvent,
    parse_event,
    signature_matches,
)

SIGNATURE = "sha256=91b026cd0dc987f708262af5caebebdf61e71bb87fc7acacb688b5a5c4227b98"
ORIGIN = {"installation": {"id": 5}, "repository": {"id": 9, "full_name": "acme/proofs"}}


def test_only_the_right_signature_matches():
    body = b'{"zen":"ok"}'

    assert signature_matches("lemmabot-test", body, SIGNATURE)
    assert not signature_matches("lemmabot-test", body + b" ", SIGNATURE)
    for wrong in (None, "", "sha256=∀", SIGNATURE.replace("sha256", "sha1")):
        assert not signature_matches("lemmabot-test", body, wrong)


def test_an_event_survives_being_stored_as_json():
    comment = {
        "id": 3,
        "body": "/synthesize Max -- try ∀",
        "user": {"login": "maintainer", "type": "User"},
        "created_at": "2026-01-01T00:00:00Z",
    }
    issue = {"number": 7, "pull_request": {"url": "..."}}
    payload = {**ORIGIN, "action": "created", "issue": issue, "comment": comment}

    event = parse_event("issue_comment", payload, "guid")
    stored = json.loads(json.dumps(event.model_dump(mode="json")))

    assert Event.model_validate(stored) == event
    assert (stored["lane"], stored["account"]) == ("5/9/pr-7", "acme")


def test_a_removed_installation_s_lane_holds_all_its_pull_requests():
    payload = {"action": "deleted", "installation": {"id": 5, "account": {"login": "acme"}}}

    event = parse_event("installation", payload, "guid")

    assert (event.kind, event.lane, event.account) == (EventKind.UNINSTALLED, "5", "acme")


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("ping", {"zen": "ok"}),
        ("something_new", {"action": "opened"}),
        ("pull_request", {"action": "stacked", "pull_request": {"number": 1}}),
        ("pull_request", {"action": "edited", "changes": {"title": {}}}),
        ("check_suite", {"action": "requested", "check_suite": {"head_sha": "a"}}),
        ("check_run", {"action": "rerequested", "check_run": {"external_id": "another app's"}}),
        ("installation", {"action": "created"}),
    ],
)
def test_other_events_call_for_nothing(name, fields):
    assert parse_event(name, {**ORIGIN, **fields}, "guid") is None


@pytest.mark.parametrize("pull_request", [None, {}, {"number": "seven"}, []])
def test_an_event_without_its_fields_is_refused_by_name(pull_request):
    payload = {**ORIGIN, "action": "opened", "pull_request": pull_request}

    with pytest.raises(MalformedEvent, match="pull_request event"):
        parse_event("pull_request", payload, "guid")
