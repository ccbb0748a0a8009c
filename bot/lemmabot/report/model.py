"""All that one run found."""

import shlex
from dataclasses import dataclass
from functools import cached_property

from lemmabot.findings import Acceptance, Claim, Finding, Operation, Usage
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult
from lemmabot.verdict import NO_REQUIREMENTS, Verdict, judge_claims, judge_proofs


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

    def accept_command(self, subject_id: str) -> str:
        """Return what a person types to accept a finding or a claim."""
        if self.base:
            return f"lemmabot accept {subject_id} REASON --base {shlex.quote(self.base)}"
        return f"/lemmabot accept {subject_id} <reason>"

    @property
    def proofs_verdict(self) -> Verdict:
        assert self.proofs is not None, "there is no verdict on a question that was not asked"
        return judge_proofs(self.proofs, self.accepted_ids)

    @property
    def claims_verdict(self) -> Verdict:
        assert self.claims is not None, "there is no verdict on a question that was not asked"
        return judge_claims(self.claims, self.accepted_ids)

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
    def findings(self) -> tuple[Finding, ...]:
        """Two questions can meet one problem, such as a type error. It is said once."""
        found: list[Finding] = []
        for part in self._parts:
            earlier = {(f.kind, f.file, f.name or f.line) for f in found}
            found += (f for f in part.findings if (f.kind, f.file, f.name or f.line) not in earlier)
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
