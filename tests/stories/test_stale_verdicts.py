"""No check stays green once what it rests on has changed, and no event is lost."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.stories import cast
from tests.stories.steps import ask, id_to_accept, opened, side_branch, verdicts
from tests.support.hub import SLOTS
from tests.support.processes import eventually


@pytest.fixture
def lenient(hub):
    """A branch with a broken proof that `main` lacks, and `topic`, which adds prose to it."""
    hub.repo.create_branch("lenient")
    hub.repo.commit({"a.dfy": cast.BROKEN}, "lenient")
    hub.repo.create_branch("topic", at="lenient")
    hub.repo.commit(cast.PROSE, "topic")
    hub.settle()


def is_pending(pull):
    return verdicts(pull) == (None, None)


def test_a_shared_head_does_not_pass_while_the_other_pull_request_runs(hub, lenient):
    with hub.faults.hold("GET", "/issues/1/comments") as slow:
        strict = hub.open_pull_request(None, branch="topic")
        slow.reached()
        hub.open_pull_request(None, branch="topic", base="lenient")
        eventually(lambda: len(strict.checks) == 4 and strict.check("claims").conclusion)

        assert verdicts(strict) == ("action_required", "action_required")
    hub.settle()

    assert verdicts(strict) == ("action_required", "success")


def test_a_shared_head_passes_once_it_has_for_both(hub):
    hub.repo.create_branch("release")
    with hub.faults.hold("GET", "/issues/1/comments") as slow:
        first = hub.open_pull_request({"a.dfy": cast.SOUND})
        slow.reached()
        hub.open_pull_request(None, branch=first.branch, base="release")
        eventually(lambda: len(first.checks) == 4 and first.check("claims").conclusion)
    hub.settle()

    assert verdicts(first) == ("success", "success")
    assert first.check("proofs").title == "1 declaration proved in 1 file"


def test_a_new_base_turns_the_checks_pending_while_no_slot_is_free(hub, lenient):
    pull = opened(hub, None, branch="topic", base="lenient")
    assert verdicts(pull) == ("success", "success")

    with ExitStack() as stalls:
        for number in range(2, 2 + SLOTS):
            other_job = stalls.enter_context(hub.faults.hold("GET", f"/issues/{number}/comments"))
            hub.open_pull_request({"README.md": f"Number {number}.\n"})
            other_job.reached()
        pull.change_base("main")
        eventually(lambda: is_pending(pull))
        waiting = 'lemmabot_queue_depth{queue="proofs",state="waiting"} 1.0'
        eventually(lambda: waiting in hub.service.get("/metrics"))
    hub.settle()

    assert pull.check("proofs").conclusion == "failure"


def test_a_base_that_loses_its_debt_gives_a_new_verdict(hub, lenient):
    pull = opened(hub, None, branch="topic", base="lenient")
    runs = len(pull.checks)

    hub.repo.commit({"other.md": "Unrelated.\n"}, "lenient")
    hub.settle()
    assert len(pull.checks) == runs

    hub.repo.create_branch("lenient", at="main")
    hub.settle()
    assert pull.check("proofs").conclusion == "failure"


@pytest.mark.parametrize(
    ("method", "path", "status", "times"),
    [
        ("GET", "/pulls/1$", 408, 1),
        ("GET", "/pulls/1$", 404, 1),
        ("GET", "/pulls/1$", 404, 4),
        ("POST", "/access_tokens", 408, 1),
        ("POST", "/access_tokens", 404, 1),
    ],
)
def test_a_passing_refusal_loses_no_event(hub, method, path, status, times):
    hub.faults.refuse(method, path, status, times=times)

    assert verdicts(opened(hub, cast.PROSE)) == ("success", "success")


def test_apply_does_not_undo_a_force_push(hub):
    pull = opened(hub, {"max.dfy": cast.MAX})
    wanted = pull.head_sha
    pull.push({"oops.txt": "A mistake.\n"})
    hub.settle()

    hub.faults.before("GRAPHQL", "updateRefs", lambda: hub.repo.create_branch(pull.branch, wanted))
    pull.click(pull.check("proofs"), "Apply bodies")
    hub.settle()

    assert pull.head_sha == wanted
    assert "has changed since you asked" in pull.replies[-1].body


@pytest.mark.parametrize("damaged", ["HEAD", "config", "refs/*/*", "objects/*/*"])
def test_a_damaged_mirror_is_built_again(hub, damaged):
    pull = opened(hub, cast.PROSE)
    mirror = Path(hub.service.environment["LEMMABOT_DATA_DIR"], "mirrors", f"{hub.repo.id}.git")
    for file in mirror.glob(damaged):
        file.chmod(0o600)
        file.write_bytes(b"\0" * 40 if damaged == "config" else b"")

    pull.push({"a.dfy": cast.BROKEN})
    hub.settle()

    assert verdicts(pull) == ("failure", "success")


def test_a_withdrawn_acceptance_ends_the_pass_at_once_and_cannot_be_pasted_back(hub):
    pull = opened(hub, {"trusted.dfy": cast.ASSUMED})
    ask(hub, pull, "/lemmabot help")
    receipt = ask(hub, pull, f"/lemmabot accept {id_to_accept(pull)} Checked.")
    other, answer = pull.replies
    assert verdicts(pull) == ("success", "success")

    pull.edit(answer, "Withdrawn.")
    hub.settle()
    assert pull.check("proofs").conclusion == "action_required"

    for place in (answer, other):
        pull.edit(place, receipt)
        hub.repo.rerun(pull.check("proofs"))
        hub.settle()
        assert pull.check("proofs").conclusion == "action_required"


def test_a_withdrawal_reaches_the_merge_queue(hub):
    pull = opened(hub, {"trusted.dfy": cast.ASSUMED})
    ask(hub, pull, f"/lemmabot accept {id_to_accept(pull)} Checked.")
    group = pull.enqueue()
    hub.settle()
    assert group.check("proofs").conclusion == "success"

    pull.delete(pull.replies[-1])
    hub.settle()

    assert group.check("proofs").conclusion == "action_required"


def test_a_thread_follows_its_finding_and_takes_commands(hub):
    pull = opened(hub, {"riddle.dfy": cast.RIDDLE})
    (thread,) = pull.threads
    assert pull.head_sha in thread.body

    pull.push(cast.PROSE)
    hub.settle()
    assert [pull.head_sha in each.body for each in pull.threads] == [True]

    command = pull.reply(thread, "/lemmabot help")
    hub.settle()
    assert command.reactions == ["eyes"]
    assert "/synthesize" in pull.replies[-1].body


def test_only_the_commit_of_skeletons_skips_the_team_s_ci(hub):
    pull = opened(hub, {"max.dfy": cast.MAX, "riddle.dfy": cast.RIDDLE})

    commits = hub.repo.log(side_branch(pull), since=pull.head_sha)

    assert ["[skip ci]" in commit.message for commit in commits] == [False, True]
    assert pull.check("proofs").details_url.endswith(f"/pull/{pull.number}")
