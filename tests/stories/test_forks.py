"""A fork gets its verdicts, suggestions and a patch. It gets no branch, and unasked no model."""

from tests.stories import cast
from tests.stories.steps import (
    ask,
    id_to_accept,
    opened,
    opening_event,
    side_branch,
    verdicts,
    with_patch_applied,
)
from tests.support.claims import judge


def test_a_fork_gets_a_suggestion_and_a_patch_that_both_give_the_verified_file(hub, tmp_path):
    pull = opened(hub, {"max.dfy": cast.MAX}, fork=True, by=hub.stranger)

    assert side_branch(pull) not in hub.repo.branches
    assert pull.check("proofs").buttons == []
    assert "cannot write to a fork" in ask(hub, pull, "/lemmabot apply")
    patched = with_patch_applied(pull, "max.dfy", tmp_path)
    (thread,) = pull.threads
    lines = cast.MAX.splitlines(keepends=True)
    suggested = thread.body.split("```suggestion\n")[1].split("```")[0]
    lines[(thread.start_line or thread.line) - 1 : thread.line] = [suggested]
    assert "".join(lines) == patched.decode()

    pull.push({"max.dfy": patched})
    hub.settle()

    assert pull.check("proofs").conclusion == "success"


def test_a_fork_s_claims_wait_for_claimcheck_whose_result_later_commands_keep(hub_with_model):
    hub = hub_with_model
    hub.model.otherwise(judge(weakened=["larger order"]))
    files = {"fee.dfy": cast.CLAIM}
    pull = opened(hub, files, fork=True, by=hub.stranger)
    assert verdicts(pull) == ("success", "action_required")
    assert "/claimcheck" in pull.check("claims").title
    assert hub.model.requests == []

    assert "1 disputed" in ask(hub, pull, "/claimcheck")
    assert verdicts(pull) == ("success", "failure")

    ask(hub, pull, f"/lemmabot accept {id_to_accept(pull)} A figure of speech.")
    assert verdicts(pull) == ("success", "success")


def test_re_run_works_on_a_fork_whose_check_events_name_no_pull_request(hub):
    pull = opened(hub, cast.PROSE, fork=True, by=hub.stranger)

    hub.repo.rerun(pull.check("proofs"))
    hub.settle()
    pull.rerun_all()
    hub.settle()

    assert [check.conclusion for check in pull.checks] == ["success"] * 6


def test_a_pull_request_whose_fork_is_deleted_is_still_judged(hub):
    with hub.webhooks.held() as held:
        pull = hub.open_pull_request({"max.dfy": cast.MAX}, fork=True, by="passer-by")
    pull.delete_fork()

    hub.webhooks.send(opening_event(held))
    hub.settle()

    assert pull.report.status_of("Max") == "VERIFIED"
    assert side_branch(pull) not in hub.repo.branches
