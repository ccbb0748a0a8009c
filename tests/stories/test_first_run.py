"""A pull request goes in; bodies, skeletons, disputes and checks come out."""

from tests.stories import cast
from tests.stories.steps import opened, side_branch, verdicts
from tests.support.claims import judge


def test_a_body_from_a_tactic_counts_only_once_it_is_applied(hub):
    pull = opened(hub, {"max.dfy": cast.MAX})

    assert verdicts(pull) == ("failure", "success")
    assert pull.report.status_of("Max") == "VERIFIED"
    assert pull.read("max.dfy").decode() == cast.MAX
    (bodies,) = hub.repo.log(side_branch(pull), since=pull.head_sha)
    (suggestion,) = pull.threads
    assert "```suggestion" in suggestion.body

    pull.click(pull.check("proofs"), "Apply bodies", by=hub.maintainer)
    hub.settle()

    assert verdicts(pull) == ("success", "success")
    assert [commit.author for commit in pull.commits] == [hub.author, hub.app.login]
    assert pull.head_sha == bodies.sha
    assert suggestion.resolved
    assert side_branch(pull) not in hub.repo.branches
    assert (len(pull.bot_comments), pull.report.edits) == (1, 1)


def test_the_model_s_third_try_is_verified_after_the_proofs_check_is_out(hub_with_model):
    hub = hub_with_model
    verdict_at_first_call = []

    def first_try(request):
        verdict_at_first_call.append(pull.check("proofs").conclusion)
        return cast.riddle_reply(2, 3)

    hub.model.script(first_try, cast.riddle_reply(101, 3), cast.RIDDLE_SOLVED)
    pull = hub.open_pull_request({"riddle.dfy": cast.RIDDLE})
    hub.settle()

    assert verdict_at_first_call == ["failure"]
    assert "VERIFIED (3 iterations" in pull.report.body
    assert "postcondition" in hub.model.requests[1].text
    assert b"103 * n" in hub.repo.read(side_branch(pull), "riddle.dfy")


def test_what_cannot_be_written_gets_a_skeleton_that_apply_leaves_out(hub):
    pull = opened(hub, {"max.dfy": cast.MAX, "riddle.dfy": cast.RIDDLE})

    assert pull.report.status_of("Riddle") == "SKELETON"
    bodies, skeletons = hub.repo.log(side_branch(pull), since=pull.head_sha)
    assert hub.repo.read(bodies.sha, "riddle.dfy").decode() == cast.RIDDLE
    assert b"TODO" in hub.repo.read(skeletons.sha, "riddle.dfy")
    (thread,) = [thread for thread in pull.threads if thread.path == "riddle.dfy"]
    assert (thread.line, len(pull.reviews)) == (1, 1)

    pull.click(pull.check("proofs"), "Apply bodies")
    hub.settle()

    assert pull.head_sha == bodies.sha
    assert (pull.check("proofs").conclusion, pull.check("proofs").buttons) == ("failure", [])
    assert len(hub.repo.log(side_branch(pull), since=pull.head_sha)) == 1
    assert (thread.resolved, len(pull.reviews)) == (False, 1)

    pull.push({"riddle.dfy": hub.repo.read(side_branch(pull), "riddle.dfy")})
    hub.settle()

    assert pull.check("proofs").conclusion == "failure"


def test_a_dispute_has_one_thread_which_closes_with_the_fix_and_opens_with_a_relapse(hub):
    pull = opened(hub, {"tally.dfy": cast.WEAK_CLAIM})

    assert verdicts(pull) == ("success", "failure")
    (thread,) = pull.threads
    assert (thread.path, thread.line) == ("tally.dfy", 4)
    assert "Adding a ballot never lowers a tally" in thread.body
    assert pull.check("claims").annotations == []

    pull.push({"tally.dfy": cast.STRONG_CLAIM})
    hub.settle()

    assert verdicts(pull) == ("success", "neutral")
    assert "not checked by a model" in pull.check("claims").title
    assert thread.resolved

    pull.push({"tally.dfy": cast.WEAK_CLAIM})
    hub.settle()

    assert (len(pull.threads), thread.resolved) == (1, False)


def test_a_model_s_dispute_is_marked_as_its_reading(hub_with_model):
    hub_with_model.model.otherwise(judge(weakened=["larger order"]))

    pull = opened(hub_with_model, {"fee.dfy": cast.CLAIM})

    assert verdicts(pull) == ("success", "failure")
    (thread,) = pull.threads
    assert "model" in thread.body
    assert "It promises less than is asked" in thread.body


def test_a_pull_request_without_dafny_passes_in_silence(hub):
    pull = opened(hub, cast.PROSE)

    assert verdicts(pull) == ("success", "success")
    assert (pull.comments, pull.reviews, len(pull.checks)) == ([], [], 2)
    assert side_branch(pull) not in hub.repo.branches
