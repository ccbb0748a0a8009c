"""All that one run found."""

import shlex
from dataclasses import dataclass, replace
from functools import cached_property

from lemmabot.findings import Acceptance, Claim, ClaimStatus, Finding, Operation, Usage, Weight
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult
from lemmabot.verdict import (
    NO_REQUIREMENTS,
    Verdict,
    awaiting_acceptance,
    judge_claims,
    judge_proofs,
)


@dataclass(frozen=True)
class Report:
    """A part is None when its question was not asked, or is not answered yet."""

    proofs: ProofsResult | None = None
    synthesis: SynthesisResult | None = None
    claims: ClaimsResult | None = None
    accepted: tuple[Acceptance, ...] = ()
    command: str = ""
    """The lemmabot command that repeats the run."""
    base: str = ""
    """What to give `lemmabot accept` as its base. Empty where a comment accepts instead."""
    flags: tuple[str, ...] = ()
    """The run's `--settings` and `--accepted`, which a command that repeats it needs too."""
    can_accept: bool = True
    """False if there is no base, and so no change to accept."""
    is_written: bool = False
    """The verified bodies and repairs are in the person's files already."""
    lists_debt: bool = False
    is_verbose: bool = False
    """Show the notes' evidence, and do not fold a green report to ten lines."""

    def without_a_base(self) -> "Report":
        """Return the report as it reads when nothing can be accepted: axioms are only listed."""
        proofs = self.proofs
        if proofs:
            axioms = {f.id for f in awaiting_acceptance(proofs.findings, set()) if f.is_axiom}
            listed = (
                replace(f, weight=Weight.NOTE) if f.id in axioms else f for f in proofs.findings
            )
            proofs = replace(proofs, findings=tuple(listed))
        return replace(self, proofs=proofs, can_accept=False)

    def accept_command(self, subject_id: str) -> str:
        """Return what a person types to accept a finding or a claim."""
        if self.base:
            flags = shlex.join(["--base", self.base, *self.flags])
            return f"lemmabot accept {subject_id} REASON {flags}"
        return f"/lemmabot accept {subject_id} <reason>"

    @property
    def proofs_verdict(self) -> Verdict:
        assert self.proofs is not None, "there is no verdict on a question that was not asked"
        return judge_proofs(self.proofs, self.accepted_ids, can_accept=self.can_accept)

    @property
    def claims_verdict(self) -> Verdict:
        assert self.claims is not None, "there is no verdict on a question that was not asked"
        return judge_claims(self.claims, self.accepted_ids, can_accept=self.can_accept)

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {
            **({"proofs": self.proofs_verdict} if self.proofs else {}),
            **({"claims": self.claims_verdict} if self.claims else {}),
        }

    @cached_property
    def in_force(self) -> tuple[tuple[Acceptance, Finding | Claim], ...]:
        """Each finding or claim that was accepted, with its acceptance."""
        by_id = {acceptance.id: acceptance for acceptance in self.accepted}
        findings = [finding for part in self._parts for finding in part.findings]
        subjects: list[Finding | Claim] = [*findings, *self.all_claims]
        return tuple({s.id: (by_id[s.id], s) for s in subjects if s.id in by_id}.values())

    @cached_property
    def accepted_ids(self) -> frozenset[str]:
        return frozenset(acceptance.id for acceptance in self.accepted)

    @property
    def operations(self) -> tuple[Operation, ...]:
        return self.synthesis.operations if self.synthesis else ()

    @property
    def all_claims(self) -> tuple[Claim, ...]:
        return self.claims.claims if self.claims else ()

    @property
    def open_disputes(self) -> list[Claim]:
        """The disputed claims that nobody has accepted."""
        disputed = (claim for claim in self.all_claims if claim.status is ClaimStatus.DISPUTED)
        return [claim for claim in disputed if claim.id not in self.accepted_ids]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Two questions can meet one problem, such as a type error. It is said once."""
        found: list[Finding] = []
        for part in self._parts:
            earlier = set(map(_problem, found))
            found += (finding for finding in part.findings if _problem(finding) not in earlier)
        return tuple(found)

    @property
    def breakdowns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cause for part in self._parts for cause in part.breakdowns))

    @property
    def toolchains(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self._parts for name in part.toolchains))

    @property
    def usage(self) -> Usage:
        return sum((part.usage for part in (self.synthesis, self.claims) if part), Usage())

    @property
    def found_no_requirements(self) -> bool:
        return self.claims is not None and self.claims_verdict == NO_REQUIREMENTS

    @property
    def is_empty(self) -> bool:
        """Nothing relevant changed, so there is nothing to say."""
        verified = self.proofs and (self.proofs.files or self.proofs.unchecked)
        return not (
            verified or self.findings or self.operations or self.all_claims or self.breakdowns
        )

    @property
    def _parts(self) -> list[ProofsResult | SynthesisResult | ClaimsResult]:
        return [part for part in (self.proofs, self.synthesis, self.claims) if part]


def _problem(finding: Finding) -> object:
    """Return what makes two findings one problem. Debt or a note never hides what blocks."""
    return finding.kind, finding.file, finding.name or finding.line, finding.new, finding.weight
