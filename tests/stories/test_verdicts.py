"""Each situation that decides a check."""

import pytest

from lemmabot.config import CONFIG_PATH
from tests.stories import cast
from tests.stories.steps import ask, id_to_accept, opened, side_branch, verdicts
from tests.support.anthropic import HttpError, Says
from tests.support.claims import judge


def test_proved_code_with_a_confirmed_claim_passes_both(hub_with_model):
    hub_with_model.model.otherwise(judge())

    pull = opened(hub_with_model, {"fee.dfy": cast.CLAIM})

    assert verdicts(pull) == ("success", "success")
    assert "1 claim confirmed" in pull.check("claims").title
    assert pull.reviews == []


def test_parse_type_and_proof_errors_fail_at_their_lines(hub):
    files = {
        "a.dfy": cast.BROKEN,
        "parse.dfy": "lemma Fine() {}\nlemma Torn( {}\n",
        "type.dfy": "\n\nconst flag: bool := 1 + true\n",
    }

    pull = opened(hub, files)

    proofs = pull.check("proofs")
    assert (proofs.conclusion, proofs.buttons) == ("failure", [])
    places = {(note["path"], note["start_line"]) for note in proofs.annotations}
    assert {("parse.dfy", 2), ("type.dfy", 3)} <= places
    assert "a.dfy" in dict(places)
    assert "postcondition" in pull.report.body


def test_a_solver_that_gives_up_fails_as_undecided(hub):
    hub.repo.commit({CONFIG_PATH: "[dafny.options]\nresource-limit = 1000\n"})
    hard = (
        "lemma Cubes(a: nat, b: nat, c: nat)\n"
        "  requires a > 0 && b > 0\n"
        "  ensures a * a * a + b * b * b != c * c * c\n"
        "{\n  assert a > 0;\n}\n"
    )

    pull = opened(hub, {"cubes.dfy": hard})

    assert pull.check("proofs").conclusion == "failure"
    assert "undecided" in pull.check("proofs").title


def test_contradictory_preconditions_fail_unless_the_lemma_ensures_false(hub):
    contradiction = "  requires n > 1 && n < 1\n"
    text = (
        f"lemma Empty(n: int)\n{contradiction}  ensures n == 7\n{{\n}}\n"
        f"lemma Absurd(n: int)\n{contradiction}  ensures false\n{{\n}}\n"
    )

    pull = opened(hub, {"empty.dfy": text})

    assert pull.check("proofs").conclusion == "failure"
    assert pull.check("proofs").title == "1 contradictory precondition"


def test_a_removed_guarantee_waits_until_it_is_accepted(hub):
    hub.repo.commit({"a.dfy": cast.SOUND})
    pull = opened(hub, {"a.dfy": None})
    assert pull.check("proofs").conclusion == "action_required"

    ask(hub, pull, f"/lemmabot accept {id_to_accept(pull)} Nobody uses it.")

    assert pull.check("proofs").conclusion == "success"


def test_what_the_base_already_had_is_debt(hub):
    hub.repo.commit({"a.dfy": cast.BROKEN})

    pull = opened(hub, {"a.dfy": cast.BROKEN + "lemma Other() {}\n"})

    assert verdicts(pull) == ("success", "success")
    assert "Debt" in pull.report.body
    assert pull.check("proofs").annotations == []


def test_a_claim_about_no_declaration_fails(hub):
    hub.repo.commit({"a.dfy": cast.SOUND})
    mapping = '[{"requirement": "Doubling never shrinks.", "lemmaName": "Dubbling"}]'

    pull = opened(hub, {"mapping.json": mapping})

    assert verdicts(pull) == ("success", "failure")
    assert "Dubbling" in pull.report.body


def test_a_removed_claim_waits_until_it_is_accepted(hub):
    hub.repo.commit({"a.dfy": "// Requirement: Doubling never shrinks.\n" + cast.SOUND})
    pull = opened(hub, {"a.dfy": cast.SOUND})
    assert verdicts(pull) == ("success", "action_required")

    ask(hub, pull, f"/lemmabot accept {id_to_accept(pull)} It moved to the handbook.")

    assert verdicts(pull) == ("success", "success")


@pytest.mark.parametrize(
    "trouble", [HttpError(529), Says("", "refusal")], ids=["outage", "refusal"]
)
def test_a_model_s_failure_is_no_dispute_and_is_not_remembered(hub_with_model, trouble):
    hub = hub_with_model
    hub.model.otherwise(trouble)
    pull = opened(hub, {"fee.dfy": cast.CLAIM})
    assert verdicts(pull) == ("success", "action_required")
    assert pull.threads == []

    hub.model.otherwise(judge())
    hub.repo.rerun(pull.check("claims"))
    hub.settle()

    assert verdicts(pull) == ("success", "success")


def test_a_spent_budget_is_said_and_nothing_is_asked_of_the_model(hub_with_model):
    hub = hub_with_model
    hub.repo.commit({CONFIG_PATH: "[budget.pull_request]\nusd = 0\n"})

    pull = opened(hub, {"fee.dfy": cast.CLAIM})

    assert verdicts(pull) == ("success", "action_required")
    assert "budget" in ask(hub, pull, "/claimcheck")
    assert hub.model.requests == []


def test_a_failed_fetch_needs_action_and_re_run_clears_it(hub):
    hub.faults.refuse("POST", "git-upload-pack", 500, times=None)
    pull = opened(hub, cast.PROSE)

    assert verdicts(pull) == ("action_required", "action_required")
    assert "fetch" in pull.check("proofs").summary
    assert "Re-run" in pull.check("proofs").summary

    hub.faults.clear()
    pull.rerun_all()
    hub.settle()

    assert verdicts(pull) == ("success", "success")


def test_a_dafny_that_is_not_installed_needs_action_on_both_checks(hub):
    hub.repo.commit({CONFIG_PATH: '[dafny]\nversion = "4.99.0"\n'})

    pull = opened(hub, {"a.dfy": cast.SOUND})

    assert verdicts(pull) == ("action_required", "action_required")
    assert "4.99" in pull.check("proofs").summary
    assert "Re-run" in pull.check("proofs").summary
    assert "4.99" in ask(hub, pull, "/lemmabot stabilize Doubling")


def test_a_bug_of_ours_needs_action_and_its_command_is_answered(hub):
    hub.expects_errors = True
    pull = opened(hub, {"max.dfy": cast.MAX})
    hub.faults.refuse("POST", "/git/trees", 200, "A reply that no code expects")

    answer = ask(hub, pull, "/synthesize")

    assert verdicts(pull) == ("failure", "action_required")
    assert "lemmabot has a bug" in pull.check("claims").summary
    assert "could not be finished" in answer


def test_settings_come_from_the_base_so_a_change_cannot_excuse_itself(hub):
    pull = opened(hub, {"a.dfy": cast.BROKEN, CONFIG_PATH: 'exclude = ["a.dfy"]\n'})

    assert pull.check("proofs").conclusion == "failure"
    assert "once it is merged" in pull.report.body


def test_invalid_settings_need_action_but_the_change_that_mends_them_can_pass(hub):
    spoiling = opened(hub, {CONFIG_PATH: "exclud = []\n"})
    hub.repo.commit({CONFIG_PATH: "exclud = [] # pushed directly\n"})

    innocent = opened(hub, cast.PROSE)
    mending = opened(hub, {CONFIG_PATH: "exclude = []\n"})

    for pull in (innocent, spoiling):
        assert verdicts(pull) == ("action_required", "action_required")
        assert "Did you mean exclude?" in pull.check("proofs").summary
    assert verdicts(mending) == ("success", "success")


def test_a_commit_does_not_pass_through_a_second_pull_request(hub):
    """Against a base that has the broken proof, it would be debt."""
    pull = opened(hub, {"a.dfy": cast.BROKEN})
    lenient = f"{pull.branch}-lenient"
    hub.repo.create_branch(lenient, at=pull.head_sha)
    pull.push(cast.PROSE)
    hub.settle()

    twin = opened(hub, None, base=lenient, branch=pull.branch)

    assert twin.head_sha == pull.head_sha
    assert pull.check("proofs").conclusion == "action_required"
    assert f"#{pull.number}" in pull.check("proofs").summary
    assert side_branch(twin) not in hub.repo.branches

    pull.close()
    hub.settle()

    assert verdicts(twin) == ("success", "success")
