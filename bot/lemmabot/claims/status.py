"""Make one result of what Dafny proved and what the models read. Evidence comes before opinion.

A proved dispute stands whatever a model says. A confirmation needs both a model's agreement and
Dafny's proof of the declaration. Everything between is unchecked, with the reason.
"""

from collections.abc import Sequence
from dataclasses import replace

from lemmabot.claims.claim import ClaimToCheck, place_of
from lemmabot.claims.model.compare import Comparison, Opinion
from lemmabot.claims.probes import Weakness
from lemmabot.claims.proof_status import ProofStatus
from lemmabot.findings import AtFault, Basis, Claim, ClaimStatus


def unchecked(case: ClaimToCheck, why: str) -> Claim:
    reworded = f'This change rewords the requirement, which was: "{case.earlier_requirement}"'
    return Claim(
        case.id,
        *place_of(case.declaration),
        case.requirement,
        ClaimStatus.UNCHECKED,
        explanation=why,
        reading=case.contract.quoted,
        notes=(reworded,) if case.earlier_requirement else (),
    )


def with_probes(claim: Claim, weaknesses: Sequence[Weakness]) -> Claim:
    for weakness in weaknesses:
        if weakness.disputes:
            return replace(
                claim,
                status=ClaimStatus.DISPUTED,
                kind=weakness.mismatch,
                at_fault=weakness.at_fault,
                basis=Basis.PROVED,
                explanation=weakness.fact,
                evidence=weakness.evidence,
            )
    return noting(claim, *(weakness.fact for weakness in weaknesses))


def with_opinion(claim: Claim, opinion: Opinion) -> Claim:
    """Add a model's verdict. A confirmation is provisional until `with_proof_status`."""
    first, second = opinion.first, opinion.second
    claim = replace(claim, reading=opinion.reading)
    if claim.basis is Basis.PROVED:
        agreed = f"The model's reading agrees: {first.explanation}"
        claim = _blaming(claim, first) if first.mismatch and first.at_fault != "unknown" else claim
        return noting(claim, agreed if first.mismatch else "The model saw no difference.")
    claim = replace(claim, basis=Basis.MODEL, explanation=first.explanation)
    if first.mismatch is None:
        return replace(claim, status=ClaimStatus.CONFIRMED)
    if second and second.mismatch:
        claim = replace(claim, kind=second.mismatch, explanation=second.explanation)
        return _blaming(replace(claim, status=ClaimStatus.DISPUTED), second)
    disagreement = (
        f"The two models disagree, so read this one yourself. The first calls it {first.verdict}: "
        f"{first.explanation} The stronger one confirms it. {second.explanation if second else ''}"
    )
    return replace(claim, explanation=disagreement.strip())


def _blaming(claim: Claim, comparison: Comparison) -> Claim:
    at_fault = AtFault(comparison.at_fault)
    corrected = comparison.corrected_requirement if at_fault is AtFault.TEXT else ""
    return replace(claim, at_fault=at_fault, corrected_requirement=corrected)


def with_proof_status(claim: Claim, proof: ProofStatus) -> Claim:
    if proof.doubt:
        why = f"The contract says what is required, but it is not a guarantee: {proof.doubt}."
        return replace(claim, status=ClaimStatus.UNCHECKED, explanation=why)
    if proof.trusts:
        return noting(claim, f"Its proof trusts the contract of {', '.join(proof.trusts)}.")
    return claim


def noting(claim: Claim, *notes: str) -> Claim:
    return replace(claim, notes=(*claim.notes, *notes))
