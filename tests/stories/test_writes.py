"""Writes happen once, keep bytes and modes, and never cost a person their work."""

import pytest

from tests.stories import cast
from tests.stories.steps import opened, opening_event, side_branch, verdicts, with_patch_applied
from tests.support.github.people import executable


def test_every_write_whose_reply_is_lost_still_happens_once(hub):
    for path in ("/check-runs", "/comments", "/reviews", "/git/commits", "/git/refs"):
        hub.faults.lose_reply("POST", path)
    hub.faults.lose_reply("PATCH", "/check-runs/")

    pull = opened(hub, {"max.dfy": cast.MAX, "trusted.dfy": cast.ASSUMED})

    assert sum(request.status == 502 for request in hub.requests) == 6
    assert [check.conclusion for check in pull.checks] == ["failure", "success"]
    assert len(pull.check("proofs").annotations) == 1
    assert (len(pull.bot_comments), len(pull.reviews), len(pull.threads)) == (1, 1, 1)
    assert len(hub.repo.log(side_branch(pull), since=pull.head_sha)) == 1
    assert f"{side_branch(pull)}-2" not in hub.repo.branches


def test_a_job_killed_in_the_middle_of_publishing_repeats_nothing(hub):
    with hub.faults.hold("POST", "/comments", "after") as report_stored:
        pull = hub.open_pull_request({"max.dfy": cast.MAX})
        report_stored.reached()
        tip = hub.repo.branches[side_branch(pull)]
        hub.restart()
    hub.settle()

    assert [check.conclusion for check in pull.checks] == ["failure", "success"]
    assert (len(pull.bot_comments), pull.report.edits, len(pull.reviews)) == (1, 0, 1)
    assert hub.repo.branches[side_branch(pull)] == tip


def test_a_re_run_with_nothing_new_says_nothing_again(hub):
    pull = opened(hub, {"max.dfy": cast.MAX, "riddle.dfy": cast.RIDDLE})
    tip = hub.repo.branches[side_branch(pull)]
    pull.resolve(pull.threads[0])
    earlier = len(hub.requests)

    pull.rerun_all()
    hub.settle()

    assert not [r for r in hub.requests[earlier:] if r.path.endswith("/git/commits")]
    assert hub.repo.branches[side_branch(pull)] == tip
    assert (pull.report.edits, len(pull.reviews), pull.threads[0].resolved) == (0, 1, True)
    assert pull.check("proofs").buttons == ["Apply bodies"]


def test_the_report_is_found_among_many_comments_and_a_copy_of_it(hub):
    other = opened(hub, {"a.dfy": cast.SOUND})
    with hub.webhooks.held() as held:
        pull = hub.open_pull_request({"a.dfy": cast.SOUND, **cast.PROSE})
        copy = pull.comment(other.report.body)
        for number in range(130):
            pull.comment(f"Remark {number}.")
    hub.webhooks.send(opening_event(held))
    hub.settle()

    pull.push({"a.dfy": cast.BROKEN})
    hub.settle()

    assert hub.app.login != "lemmabot[bot]"
    assert (len(pull.bot_comments), pull.report.edits, copy.edits) == (1, 1, 0)


def test_a_person_s_commits_to_the_side_branch_are_never_lost(hub):
    pull = opened(hub, {"max.dfy": cast.MAX})
    first, second, third = (side_branch(pull) + suffix for suffix in ("", "-2", "-3"))
    theirs = {first: hub.repo.commit({"mine.md": "Before the run.\n"}, branch=first)}
    pull.push(cast.PROSE)
    hub.settle()
    assert f"The new work is on `{second}`" in pull.report.body

    def commit_at_the_last_moment():
        theirs[second] = hub.repo.commit({"mine.md": "During the run.\n"}, branch=second)

    hub.faults.before("GRAPHQL", "updateRefs", commit_at_the_last_moment)
    pull.push({"README.md": "Again.\n"})
    hub.settle()
    assert f"The new work is on `{third}`" in pull.report.body

    pull.close()
    hub.settle()

    assert {name: hub.repo.branches.get(name) for name in (first, second)} == theirs
    assert third not in hub.repo.branches


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_a_refused_branch_becomes_a_patch_with_the_reason(hub, tmp_path, newline):
    text = cast.MAX.replace("\n", newline)
    delivered = opened(hub, {"max.dfy": text})
    hub.faults.refuse_workflow_writes()

    pull = opened(hub, {"max.dfy": text, **cast.PROSE})

    assert (verdicts(pull), pull.check("proofs").buttons) == (("failure", "success"), [])
    assert "workflows" in pull.report.body
    assert sum(request.status == 403 for request in hub.requests) == 1
    expected = hub.repo.read(side_branch(delivered), "max.dfy")
    assert with_patch_applied(pull, "max.dfy", tmp_path) == expected


def test_a_commit_keeps_the_mode_the_encoding_and_every_other_byte(hub):
    original = f"\ufeff// ∀ café\n{cast.MAX}".replace("\n", "\r\n").encode("utf-16-le")
    path = 'x b/"größe" #1.dfy'

    pull = opened(hub, {path: executable(original)}, branch="fix#1")
    pull.click(pull.check("proofs"), "Apply bodies")
    hub.settle()

    assert pull.check("proofs").conclusion == "success"
    assert hub.repo.mode(pull.head_sha, path) == "100755"
    assert pull.read(path).startswith(original)
    assert "\n" not in pull.read(path).decode("utf-16").replace("\r\n", "")


def test_a_locked_conversation_does_not_cost_the_verdicts(hub):
    hub.faults.refuse("POST", "/comments", 403, "Unable to create comment because issue is locked")

    pull = opened(hub, {"a.dfy": cast.SOUND})

    assert (verdicts(pull), pull.comments) == (("success", "success"), [])
