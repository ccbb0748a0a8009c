"""Every command gets a reaction and one answer. What was not meant as a command gets neither."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lemmabot.config import CONFIG_PATH
from lemmabot.demo.github.payloads import timestamp
from tests.stories import cast
from tests.stories.steps import ask, opened, side_branch, verdicts
from tests.support import brittle
from tests.support.claims import judge


def test_help_lists_the_commands_and_does_not_set_itself_off(hub):
    pull = opened(hub, cast.PROSE)

    answer = ask(hub, pull, "/lemmabot help")

    for command in ("/synthesize", "/claimcheck", "/lemmabot apply", "/lemmabot accept"):
        assert command in answer
    assert len(pull.checks) == 2


def test_a_command_that_comes_to_nothing_says_why(hub):
    pull = opened(hub, {"a.dfy": cast.SOUND})
    expected = {
        "/synthesize": "Nothing to do",
        "/claimcheck": "Nothing to do",
        "/lemmabot apply": "Nothing to do",
        "/synthesize Dubbling": "Doubling",
        "/claimcheck Doubling": "No claim is made about Doubling",
        "/lemmabot aply": "Did you mean apply",
        "/lemmabot accept 0123456789": "give the ID from the report and why",
        "/lemmabot accept 0123456789 because": "Nothing with the ID",
        "/lemmabot apply\n/lemmabot help": "a comment of its own",
    }

    for command, words in expected.items():
        assert words in ask(hub, pull, command)
        assert verdicts(pull) == ("success", "success")

    pull.close()
    assert "closed" in ask(hub, pull, "/synthesize")


def test_synthesize_takes_advice_and_keeps_the_other_bodies(hub_with_model):
    hub = hub_with_model
    files = {"max.dfy": cast.MAX, "riddle.dfy": cast.RIDDLE}
    pull = opened(hub, files, draft=True)
    assert (pull.report.status_of("Riddle"), hub.model.requests) == ("SKELETON", [])

    hub.model.script(cast.RIDDLE_SOLVED)
    answer = ask(hub, pull, "/synthesize Riddle -- take square roots")

    assert "Verified: `Riddle`." in answer
    assert "take square roots" in hub.model.requests[0].text
    assert [pull.report.status_of(name) for name in ("Max", "Riddle")] == ["VERIFIED"] * 2
    assert all(thread.resolved for thread in pull.threads if "SKELETON" in thread.body)

    assert "Applied" in ask(hub, pull, "/lemmabot apply")
    assert pull.check("proofs").conclusion == "success"


def test_with_automatic_synthesis_off_only_a_command_writes_a_body(hub):
    hub.repo.commit({CONFIG_PATH: "[synthesis]\nautomatic = false\n"})
    pull = opened(hub, {"max.dfy": cast.MAX})
    assert side_branch(pull) not in hub.repo.branches
    assert [note["path"] for note in pull.check("proofs").annotations] == ["max.dfy"]

    ask(hub, pull, "/synthesize")
    pull.rerun_all()
    hub.settle()

    assert side_branch(pull) in hub.repo.branches
    assert pull.check("proofs").buttons == ["Apply bodies"]


def test_claimcheck_reads_a_claim_that_the_change_did_not_touch(hub_with_model):
    hub = hub_with_model
    hub.model.otherwise(judge())
    text = cast.CLAIM
    hub.repo.commit({"fee.dfy": text})
    pull = opened(hub, {"fee.dfy": text + "// A remark.\n"})
    assert hub.model.requests == []

    assert "1 claim: 1 confirmed" in ask(hub, pull, "/claimcheck FeeGrows")
    assert "A larger order costs more" in pull.report.body


def test_commands_that_were_not_meant_start_nothing(hub):
    pull = opened(hub, cast.PROSE)
    requests = len(hub.requests)

    for body in ("> /synthesize", "```\n/synthesize\n```", "`/synthesize`"):
        pull.comment(body)
    pull.edit(pull.comment("A thought."), "/synthesize")
    pull.comment("/synthesize", by="another-app[bot]")
    hub.repo.comment_on_an_issue("/synthesize")
    hub.settle()

    assert len(hub.requests) == requests
    assert "Nothing to do" in ask(hub, pull, "Please:\r\n/synthesize\r\n")


def test_permission_comes_from_the_api_and_not_from_association(hub):
    hub.repo.grant("private-member", "write", association="CONTRIBUTOR")
    hub.repo.grant("reader", "read", association="MEMBER")
    pull = opened(hub, cast.PROSE)

    for person in ("reader", hub.stranger):
        assert "You need write permission" in ask(hub, pull, "/synthesize", by=person)
    assert len(pull.checks) == 2
    assert "Nothing to do" in ask(hub, pull, "/synthesize", by="private-member")


@pytest.mark.parametrize("status", [404, 500])
def test_a_permission_that_cannot_be_learnt_starts_nothing(hub, status):
    pull = opened(hub, cast.PROSE)
    hub.faults.refuse("GET", "/permission", status, times=None)

    assert "write permission" in ask(hub, pull, "/synthesize")
    assert len(pull.checks) == 2


def test_one_command_delivered_three_times_is_served_once(hub):
    hub.repo.commit({CONFIG_PATH: "[synthesis]\nautomatic = false\n"})
    pull = opened(hub, {"max.dfy": cast.MAX})
    with hub.webhooks.held() as held:
        pull.comment("/synthesize")
    (delivery,) = held

    with hub.faults.hold("POST", "/git/refs") as slow_job, ThreadPoolExecutor() as threads:
        attempts = list(threads.map(hub.webhooks.send, [delivery] * 2))
        slow_job.reached()
    hub.settle()
    hub.restart(lose_database=True)
    attempts.append(hub.webhooks.send(delivery))
    hub.settle()

    assert all(200 <= attempt.status_code < 300 for attempt in attempts)
    assert (len(pull.replies), len(pull.checks)) == (1, 4)
    assert len(hub.repo.log(side_branch(pull), since=pull.head_sha)) == 1


def test_commands_wait_for_the_running_job_and_none_is_lost(hub):
    with hub.faults.hold("PATCH", "/check-runs/") as running:
        pull = hub.open_pull_request({"a.dfy": cast.SOUND})
        running.reached()
        for command in ("/synthesize", "/claimcheck"):
            with hub.faults.hold("GET", "/permission", "after") as taken_in:
                comment = pull.comment(command)
                taken_in.reached()
            assert comment.reactions == ["eyes"]
    hub.settle()

    assert len(pull.replies) == 2
    assert {check.conclusion for check in pull.checks} == {"success"}


def test_a_command_whose_event_comes_after_a_push_is_not_run_on_the_new_head(hub):
    pull = opened(hub, cast.PROSE, fork=True, by=hub.stranger)
    with hub.webhooks.held() as held:
        pull.comment("/synthesize")
    # GitHub's timestamps count whole seconds, so the comment is dated back.
    held[0].payload["comment"]["created_at"] = timestamp(time.time() - 2)
    pull.push({"README.md": "Something that the maintainer has not seen.\n"})
    hub.settle()

    hub.webhooks.send(held[0])
    hub.settle()

    assert "has changed since you asked" in pull.replies[0].body
    assert len(pull.checks) == 2


def test_a_command_that_a_push_overtakes_is_still_answered(hub):
    pull = opened(hub, cast.PROSE)
    with hub.faults.hold("POST", "/check-runs", "after") as running:
        pull.comment("/claimcheck")
        running.reached()
        first = pull.head_sha
        pull.push({"README.md": "Newer.\n"})
    hub.settle()

    (answer,) = pull.replies
    assert "has changed since you asked" in answer.body
    assert all(check.conclusion for check in hub.repo.checks(first))


def test_apply_refuses_a_stranger_a_stale_button_and_tells_of_a_protected_branch(hub):
    pull = opened(hub, {"max.dfy": cast.MAX})
    stale = pull.check("proofs")
    head = pull.push(cast.PROSE)
    hub.settle()

    def answer_to_click(check, **options):
        pull.click(check, "Apply bodies", **options)
        hub.settle()
        return pull.replies[-1].body

    assert "write permission" in answer_to_click(pull.check("proofs"), by=hub.stranger)
    assert "earlier commit" in answer_to_click(stale)
    hub.faults.refuse_ref_updates("Protected branch update failed")
    assert "Protected branch" in answer_to_click(pull.check("proofs"))
    assert pull.head_sha == head


@pytest.mark.dafny4
def test_stabilize_offers_a_cheaper_proof_that_can_be_applied(hub):
    hub.repo.commit({CONFIG_PATH: f"[proofs]\nseeds = 1\ncost_limit = {brittle.BETWEEN}\n"})
    pull = opened(hub, {"a.dfy": brittle.DEAR})
    assert "/lemmabot stabilize Counted" in pull.report.body

    assert "Verified: `Counted`." in ask(hub, pull, "/lemmabot stabilize Counted")

    assert "Applied" in ask(hub, pull, "/lemmabot apply")
    assert brittle.is_cured(pull.read("a.dfy").decode())
