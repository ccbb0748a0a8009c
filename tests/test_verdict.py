import pytest

from lemmabot.findings import ClaimStatus, Kind, Weight
from lemmabot.results import ClaimsResult, ProofsResult
from lemmabot.verdict import judge_claims, judge_proofs
from tests.support.values import assumption, claim, dispute, finding

ACCEPTED = {"accepted"}
UNREAD = claim(status=ClaimStatus.UNCHECKED, basis=None)


@pytest.mark.parametrize(
    ("findings", "breakdowns", "conclusion", "title"),
    [
        ([], [], "success", "2 declarations proved in 1 file"),
        ([finding(weight=Weight.NOTE)], [], "success", "2 declarations proved"),
        ([finding(new=False), assumption(new=False)], [], "success", "2 older problems left"),
        ([assumption(id="accepted")], [], "success", "proved"),
        ([assumption()], [], "action_required", "1 change to accept"),
        ([], ["Dafny crashed."], "action_required", "Could not run"),
        ([finding(id="accepted")], [], "failure", "1 error"),
        ([finding(kind=Kind.UNDECIDED), assumption()], ["x"], "failure", "1 undecided proof"),
    ],
)
def test_the_proofs_verdict(findings, breakdowns, conclusion, title):
    result = ProofsResult(tuple(findings), ("a.dfy",), 2, breakdowns=tuple(breakdowns))
    verdict = judge_proofs(result, ACCEPTED)
    assert verdict.conclusion == conclusion
    assert title in verdict.title


@pytest.mark.parametrize(
    ("result", "conclusion", "title"),
    [
        (ClaimsResult(), "success", "No requirements found"),
        (
            ClaimsResult((claim(), dispute(id="accepted"))),
            "success",
            "1 claim confirmed, 1 accepted",
        ),
        (ClaimsResult((claim(), UNREAD)), "neutral", "1 claim not checked by a model"),
        (ClaimsResult((UNREAD,), breakdowns=("Outage.",)), "action_required", "Could not run"),
        (ClaimsResult((UNREAD,), withheld="A fork."), "action_required", "Waiting for /claimcheck"),
        (ClaimsResult(findings=(assumption(),)), "action_required", "1 change to accept"),
        (ClaimsResult((dispute(),), breakdowns=("Outage.",)), "failure", "1 claim disputed"),
        (ClaimsResult(findings=(finding(),)), "failure", "1 error"),
    ],
)
def test_the_claims_verdict(result, conclusion, title):
    verdict = judge_claims(result, ACCEPTED)
    assert (verdict.conclusion, verdict.title) == (conclusion, title)
