"""Whatever happens to a pull request, and in whatever order it is told."""

from tests.stories import cast
from tests.stories.steps import ask, id_to_accept, opened, opening_event, side_branch, verdicts
from tests.support.claims import judge


def test_a_job_that_a_force_push_overtakes_is_cancelled_and_publishes_nothing(hub):
    with hub.faults.hold("POST", "git-upload-pack") as fetching:
        pull = hub.open_pull_request({"max.dfy": cast.MAX})
        fetching.reached()
        first = pull.head_sha
        pull.force_push({"a.dfy": cast.BROKEN})
    hub.settle()
    hub.webhooks.emit(
        hub.installation, "pull_request", opening_event(hub.webhooks.deliveries).payload
    )
    hub.settle()

    assert [check.conclusion for check in hub.repo.checks(first)] == ["cancelled"] * 2
    assert [check.conclusion for check in pull.checks] == ["failure", "success"]
    assert pull.head_sha[:7] in pull.report.body
    assert (pull.report.edits, pull.reviews, pull.replies) == (0, [], [])
    assert side_branch(pull) not in hub.repo.branches


def test_a_job_notices_a_moved_head_even_when_the_event_is_late(hub):
    with hub.faults.hold("PATCH", "/check-runs/", "after") as proofs_out:
        pull = hub.open_pull_request({"max.dfy": cast.MAX})
        proofs_out.reached()
        first = pull.head_sha
        with hub.webhooks.held():
            pull.push(cast.PROSE)
    hub.settle()

    assert pull.check("claims", first).conclusion == "cancelled"
    assert (pull.comments, pull.reviews) == ([], [])
    assert side_branch(pull) not in hub.repo.branches


def test_events_in_the_wrong_order_give_one_verdict_on_the_newest_head(hub):
    with hub.webhooks.held() as held:
        pull = hub.open_pull_request({"a.dfy": cast.SOUND})
        first = pull.head_sha
        pull.push({"a.dfy": cast.BROKEN})
    for delivery in reversed(held):
        hub.webhooks.send(delivery)
    hub.settle()

    assert [check.conclusion for check in pull.checks] == ["failure", "success"]
    assert hub.repo.checks(first) == []


def test_a_stale_or_missing_pull_ref_never_lends_an_old_verdict(hub):
    stale = opened(hub, {"a.dfy": cast.SOUND})
    hub.repo.lag_pull_refs()

    stale.push({"a.dfy": cast.BROKEN})
    missing = opened(hub, {"a.dfy": cast.BROKEN})

    assert verdicts(stale) == verdicts(missing) == ("failure", "success")


def test_a_new_base_gets_a_new_verdict(hub):
    hub.repo.create_branch("lenient")
    hub.repo.commit({"a.dfy": cast.BROKEN}, branch="lenient")
    pull = opened(hub, cast.PROSE, base="lenient")
    assert pull.check("proofs").conclusion == "success"

    pull.change_base("main")
    hub.settle()

    assert pull.check("proofs").conclusion == "failure"


def test_a_report_does_not_outlive_the_dafny_that_it_was_about(hub):
    pull = opened(hub, {"a.dfy": cast.BROKEN})

    pull.force_push(cast.PROSE)
    hub.settle()

    assert "nothing to do" in pull.report.body
    assert "Doubling" not in pull.report.body


def test_closing_deletes_the_side_branch_and_reopening_brings_it_back(hub):
    pull = opened(hub, {"max.dfy": cast.MAX})

    pull.close()
    hub.settle()
    assert side_branch(pull) not in hub.repo.branches

    pull.reopen()
    hub.settle()
    assert side_branch(pull) in hub.repo.branches
    assert (len(pull.bot_comments), len(pull.threads)) == (1, 1)


def test_closing_cancels_the_running_job(hub):
    with hub.faults.hold("POST", "git-upload-pack") as fetching:
        pull = hub.open_pull_request({"max.dfy": cast.MAX})
        fetching.reached()
        pull.close()
    hub.settle()

    assert verdicts(pull) == ("cancelled", "cancelled")
    assert pull.comments == []


def test_nothing_is_spent_on_a_draft_until_it_is_ready(hub_with_model):
    hub = hub_with_model
    hub.model.otherwise(judge())
    pull = opened(hub, {"fee.dfy": cast.CLAIM}, draft=True)
    assert (verdicts(pull), hub.model.requests) == (("success", "action_required"), [])

    pull.ready_for_review()
    hub.settle()

    assert verdicts(pull) == ("success", "success")


def test_the_merge_queue_fails_two_sound_changes_that_break_together(hub):
    limit, uses = "const Limit := 10\n", 'include "limit.dfy"\nlemma Fits() ensures Limit > 5 {}\n'
    hub.repo.commit({"limit.dfy": limit})
    lowering = opened(hub, {"limit.dfy": limit.replace("10", "1")})
    using = opened(hub, {"uses.dfy": uses})
    prose = opened(hub, cast.PROSE)
    assert using.check("proofs").conclusion == "success"

    groups = [pull.enqueue() for pull in (using, lowering, prose)]
    hub.settle()

    assert verdicts(groups[0]) == ("success", "success")
    # The last adds only prose to its parent, and merging it would merge all three.
    assert [group.check("proofs").conclusion for group in groups[1:]] == ["failure"] * 2


def test_the_merge_queue_honours_the_acceptances_of_all_that_it_holds(hub):
    trusting = opened(hub, {"trusted.dfy": cast.ASSUMED})
    prose = opened(hub, cast.PROSE)
    groups = [trusting.enqueue(), prose.enqueue()]
    hub.settle()
    assert [group.check("proofs").conclusion for group in groups] == ["action_required"] * 2

    ask(hub, trusting, f"/lemmabot accept {id_to_accept(trusting)} Agreed.")
    for group in groups:
        hub.repo.rerun(group.check("proofs"))
    hub.settle()

    assert [verdicts(group) for group in groups] == [("success", "success")] * 2
    assert prose.comments == []


def test_leaving_the_merge_queue_cancels_the_group_s_job(hub):
    pull = opened(hub, {"a.dfy": cast.SOUND})
    with hub.faults.hold("POST", "git-upload-pack") as fetching:
        group = pull.enqueue()
        fetching.reached()
        with hub.faults.hold("PATCH", "/check-runs/", "after") as closing:
            group.destroy()
            closing.reached()
    hub.settle()

    assert verdicts(group) == ("cancelled", "cancelled")


def test_a_suspended_installation_stops_its_job_and_a_later_run_closes_what_was_left(hub):
    with hub.faults.hold("POST", "git-upload-pack") as fetching:
        pull = hub.open_pull_request({"a.dfy": cast.SOUND})
        fetching.reached()
        hub.github.suspend(hub.installation)
        hub.settle()
    hub.github.unsuspend(hub.installation)
    assert pull.comments == []

    pull.rerun_all()
    hub.settle()

    assert [check.conclusion for check in pull.checks] == ["cancelled"] * 2 + ["success"] * 2
