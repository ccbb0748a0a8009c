"""Turn results into the conclusions of the proofs check and the claims check.

Both judge the commit as pushed: a synthesized body counts only once it is applied. GitHub lets
`neutral` merge, so whatever needs a person, a breakdown too, is `action_required`.
"""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from lemmabot.findings import ClaimStatus, Finding, Kind, Weight
from lemmabot.results import ClaimsResult, ProofsResult
from lemmabot.text import counted


class Conclusion(StrEnum):
    SUCCESS = "success"
    NEUTRAL = "neutral"
    FAILURE = "failure"
    ACTION_REQUIRED = "action_required"


@dataclass(frozen=True)
class Verdict:
    conclusion: Conclusion
    title: str
    """One line, made only of our own words and numbers."""


PASSING = (Conclusion.SUCCESS, Conclusion.NEUTRAL)
COULD_NOT_RUN = Verdict(Conclusion.ACTION_REQUIRED, "Could not run")
NO_REQUIREMENTS = Verdict(Conclusion.SUCCESS, "No requirements found")

_NOUNS = {
    Kind.UNFINISHED: "unfinished declaration",
    Kind.UNDECIDED: "undecided proof",
    Kind.ASSUMPTION: "assumption",
    Kind.VACUOUS: "contradictory precondition",
    Kind.CONTRADICTION: "contradiction",
    Kind.REJECTED: "refusal",
}


def judge_proofs(
    result: ProofsResult, accepted: Set[str] = frozenset(), *, can_accept: bool = True
) -> Verdict:
    if blocked := blocking(result.findings):
        return Verdict(Conclusion.FAILURE, _by_kind(blocked))
    if result.breakdowns:
        return COULD_NOT_RUN
    if waiting := awaiting_acceptance(result.findings, accepted):
        return _must_decide(waiting, can_accept)
    if not result.files:
        return Verdict(Conclusion.SUCCESS, "Nothing to verify")
    title = (
        f"{counted(result.proved, 'declaration')} proved in {counted(len(result.files), 'file')}"
    )
    counts = result.declarations
    if counts.untouched and not (counts.verified or counts.cached or result.proved):
        title = f"The change can break no proof in {counted(len(result.files), 'file')}"
    elif counts.untouched:
        title += f"; {counts.untouched} untouched"
    if decided := awaiting_acceptance(result.findings, frozenset()):
        title += f"; {len({f.id for f in decided})} accepted"
    if not can_accept and (axioms := [f for f in result.findings if f.is_axiom]):
        title += f"; {counted(len(axioms), 'axiom')} trusted"
    if old := debt(result.findings):
        title += f"; {counted(len(old), 'older problem')} left"
    return Verdict(Conclusion.SUCCESS, title)


def judge_claims(
    result: ClaimsResult, accepted: Set[str] = frozenset(), *, can_accept: bool = True
) -> Verdict:
    open_claims = [claim for claim in result.claims if claim.id not in accepted]
    if disputed := [claim for claim in open_claims if claim.status is ClaimStatus.DISPUTED]:
        return Verdict(Conclusion.FAILURE, f"{counted(len(disputed), 'claim')} disputed")
    if blocked := blocking(result.findings):
        return Verdict(Conclusion.FAILURE, _by_kind(blocked))
    if result.breakdowns:
        return COULD_NOT_RUN
    if waiting := awaiting_acceptance(result.findings, accepted):
        return _must_decide(waiting, can_accept)
    if result.withheld:
        return Verdict(Conclusion.ACTION_REQUIRED, "Waiting for /claimcheck")
    if unchecked := [claim for claim in open_claims if claim.status is ClaimStatus.UNCHECKED]:
        # A claim with a basis was read by a model, and is unproved or divides the models.
        why = "not confirmed" if all(c.basis for c in unchecked) else "not checked by a model"
        return Verdict(Conclusion.NEUTRAL, f"{counted(len(unchecked), 'claim')} {why}")
    if not result.claims:
        unchanged = f"{counted(result.unchanged, 'claim')} unchanged"
        return Verdict(Conclusion.SUCCESS, unchanged) if result.unchanged else NO_REQUIREMENTS
    confirmed = sum(claim.status is ClaimStatus.CONFIRMED for claim in result.claims)
    title = f"{counted(confirmed, 'claim')} confirmed"
    if confirmed < len(result.claims):
        title += f", {len(result.claims) - confirmed} accepted"
    return Verdict(Conclusion.SUCCESS, title)


def blocking(findings: Iterable[Finding]) -> list[Finding]:
    """Return what only a fix can clear, such as a proof that the change broke."""
    return [f for f in findings if f.new and f.weight is Weight.BLOCKS]


def awaiting_acceptance(findings: Iterable[Finding], accepted: Set[str]) -> list[Finding]:
    return [
        f for f in findings if f.new and f.weight is Weight.NEEDS_ACCEPTING and f.id not in accepted
    ]


def debt(findings: Iterable[Finding]) -> list[Finding]:
    return [f for f in findings if not f.new]


def _must_decide(waiting: Sequence[Finding], can_accept: bool) -> Verdict:
    to_accept = f"{counted(len({finding.id for finding in waiting}), 'change')} to accept"
    return Verdict(Conclusion.ACTION_REQUIRED, to_accept if can_accept else _by_kind(waiting))


def _by_kind(findings: Sequence[Finding]) -> str:
    nouns = [_NOUNS.get(finding.kind, "error") for finding in findings]
    return ", ".join(counted(nouns.count(noun), noun) for noun in dict.fromkeys(nouns))
