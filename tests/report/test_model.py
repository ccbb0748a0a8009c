from lemmabot.findings import Acceptance
from lemmabot.report import Report
from lemmabot.results import ClaimsResult, ProofsResult
from tests.support.values import assumption, dispute


def report_accepting(*ids):
    return Report(
        ProofsResult((assumption(id="new-a", former_ids=("old-a",)),), ("a.dfy",)),
        claims=ClaimsResult((dispute(id="new-c", former_ids=("old-c",)),)),
        accepted=tuple(Acceptance(accepted, "maintainer", "On purpose.") for accepted in ids),
    )


def test_an_acceptance_under_a_former_id_counts():
    report = report_accepting("old-a", "old-c")
    assert [verdict.conclusion for verdict in report.verdicts.values()] == ["success", "success"]
    assert [subject.id for _, subject in report.in_force] == ["new-a", "new-c"]


def test_an_acceptance_of_something_else_does_not():
    report = report_accepting("other")
    assert [v.conclusion for v in report.verdicts.values()] == ["action_required", "failure"]
    assert report.in_force == ()
