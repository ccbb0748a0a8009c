"""Sort a report into what a reader needs, most urgent first. Text and Markdown share this order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lemmabot.findings import (
    Acceptance,
    AtFault,
    Basis,
    Claim,
    ClaimStatus,
    Finding,
    Kind,
    Level,
    Mismatch,
    Operation,
    TargetStatus,
    Usage,
    Weight,
)
from lemmabot.report import breakage
from lemmabot.report.model import Report
from lemmabot.results import DeclarationCounts
from lemmabot.text import counted
from lemmabot.verdict import awaiting_acceptance, blocking, debt

_VERBS = {
    Kind.UNDECIDED: "Help the solver with",
    Kind.UNFINISHED: "Finish",
    Kind.VACUOUS: "Fix the preconditions of",
    Kind.WEAK_CONTRACT: "Strengthen the contract of",
    Kind.REJECTED: "Rework",
}
_LEVELS: dict[Level | None, str] = {
    Level.TACTIC: "L0 tactic",
    Level.MODEL: "L1 model",
    Level.STRONGER_MODEL: "L3 stronger model",
    Level.SKELETON: "L4",
}
_GUARANTEE_KINDS = (Kind.ASSUMPTION, Kind.CONTRACT_CHANGE)

HOW_TO_WRITE_A_REQUIREMENT = (
    "No requirements were found, so nothing was compared. To state one, write a comment such as "
    "`// Requirement: A larger order never costs less.` above a lemma, method or function."
)


@dataclass(frozen=True)
class Step:
    """One thing that a person still has to do."""

    verb: str
    name: str
    file: str
    line: int
    detail: str
    evidence: str = ""
    dispute: Claim | None = None
    has_skeleton: bool = False
    edit: str = ""
    """The edit that broke a proof, as a diff."""

    @property
    def unnamed_object(self) -> str:
        """What follows the verb when there is no name."""
        return "this file" if self.file else ""


@dataclass(frozen=True)
class Sections:
    breakdowns: Sequence[str]
    verified: Sequence[Operation]
    steps: Sequence[Step]
    to_accept: Sequence[Finding]
    """Changed guarantees that wait for a decision."""
    guarantees: Sequence[Finding]
    """Changed guarantees that need nothing."""
    accepted: Sequence[tuple[Acceptance, Finding | Claim]]
    operations: Sequence[Operation]
    claims: Sequence[Claim]
    notes: Sequence[Finding]
    debt: Sequence[Finding]


def arrange(report: Report) -> Sections:
    findings, accepted = report.findings, report.accepted_ids
    notes = [f for f in findings if f.new and f.weight is Weight.NOTE]
    return Sections(
        breakdowns=report.breakdowns,
        verified=[o for o in report.operations if o.status is TargetStatus.VERIFIED],
        steps=_steps(report),
        to_accept=awaiting_acceptance(findings, accepted),
        guarantees=[f for f in notes if f.kind in _GUARANTEE_KINDS],
        accepted=report.in_force,
        operations=report.operations,
        claims=report.all_claims,
        notes=[f for f in notes if f.kind not in _GUARANTEE_KINDS],
        debt=debt(findings),
    )


def operation_rows(operations: Sequence[Operation]) -> list[str]:
    """`Shorten ....... VERIFIED (3 iterations)`, then level, time and cost, in columns."""
    width = min(max((len(operation.name) for operation in operations), default=0), 60) + 8
    statuses = [f"{o.status.upper()} ({counted(o.iterations, 'iteration')})" for o in operations]
    status_width = max(map(len, statuses), default=0)
    levels = [_LEVELS.get(operation.level, "") for operation in operations]
    level_width = max(map(len, levels), default=0)
    return [
        f"{o.name + ' ':.<{width}} {status:<{status_width}}  {level:<{level_width}}"
        f"  {o.seconds:5.1f} s  {dollars(o.usage.cost_usd)}"
        for o, status, level in zip(operations, statuses, levels, strict=True)
    ]


def operation_totals(operations: Sequence[Operation]) -> str:
    verified = sum(operation.status is TargetStatus.VERIFIED for operation in operations)
    iterations = counted(sum(operation.iterations for operation in operations), "iteration")
    seconds = sum(operation.seconds for operation in operations)
    usage = sum((operation.usage for operation in operations), Usage())
    return (
        f"{verified} of {len(operations)} verified: {iterations}, {seconds:.1f} s, {spent(usage)}"
    )


def spent(usage: Usage) -> str:
    if not usage.calls:
        return "no model calls"
    return f"{counted(usage.calls, 'model call')}, {dollars(usage.cost_usd)}"


def dollars(amount: float) -> str:
    """A cost is never rounded down to nothing."""
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:.2f}"


def claim_standing(claim: Claim) -> str:
    """The status, with whether it is proved or an opinion."""
    status = f"{claim.status} as {claim.kind}" if claim.kind else str(claim.status)
    if claim.basis is None or claim.status is ClaimStatus.UNCHECKED:
        return status
    basis = "proved by Dafny" if claim.basis is Basis.PROVED else "a model's reading"
    return f"{status} ({basis})"


def _steps(report: Report) -> list[Step]:
    """An unfinished declaration is one step, told by synthesis if that has tried it."""
    tried = {(o.file, o.name): o.status for o in report.operations}
    steps = [
        Step(
            _VERBS.get(f.kind, "Fix") if f.name or f.file else "Fix this",
            f.name,
            f.file,
            f.line,
            f.message,
            f.evidence,
        )
        for f in blocking(report.findings)
        if not (f.breakage or _is_told_by_synthesis(f, tried.get((f.file, f.name))))
    ]
    steps[:0] = _broken_proofs(report)
    said = {(step.name, step.detail) for step in steps}
    said |= {
        (o.name, o.note)
        for o in report.operations
        for f in report.findings
        if f.breakage and f.name == o.name
    }
    steps += [
        Step(
            "Finish",
            o.name,
            o.file,
            o.line,
            _why_unfinished(o),
            has_skeleton=o.level is Level.SKELETON,
        )
        for o in report.operations
        if o.status is not TargetStatus.VERIFIED and (o.name, o.note) not in said
    ]
    if report.claims and report.claims.withheld:
        steps.append(Step("Have a model check the claims", "", "", 0, report.claims.withheld))
    return steps + [
        Step(_dispute_verb(c), c.name, c.file, c.line, c.explanation, dispute=c)
        for c in report.all_claims
        if c.status is ClaimStatus.DISPUTED and c.id not in report.accepted_ids
    ]


def _broken_proofs(report: Report) -> Iterator[Step]:
    """Yield a step for each broken declaration. Those with one cause stand together."""
    groups: dict[tuple[object, ...], dict[str, list[Finding]]] = {}
    for finding in blocking(report.findings):
        if found := finding.breakage:
            group = groups.setdefault((found.edits, found.is_certain), {})
            group.setdefault(finding.name, []).append(finding)
    repairs = {operation.name: operation for operation in report.operations}
    for group in groups.values():
        for position, (name, errors) in enumerate(group.items()):
            first, repair = errors[0], repairs.get(name)
            assert first.breakage is not None
            is_mended = repair is not None and repair.status is TargetStatus.VERIFIED
            sentences = [
                *dict.fromkeys(error.message for error in errors),
                breakage.cause(first.breakage, () if position else tuple(group)[1:]),
                breakage.falsehood(first.breakage),
                "A verified repair is ready." if is_mended else "",
                _why_unfinished(repair) if repair and not is_mended else "",
            ]
            yield Step(
                "Take the repair of" if is_mended else _VERBS.get(first.kind, "Fix"),
                name,
                first.file,
                first.line,
                " ".join(filter(None, sentences)),
                "\n".join(dict.fromkeys(error.evidence for error in errors if error.evidence)),
                edit="" if position else first.breakage.diff,
            )


def _dispute_verb(claim: Claim) -> str:
    return "Strengthen" if claim.kind is Mismatch.WEAKENED else "Settle the dispute on"


def _is_told_by_synthesis(finding: Finding, status: TargetStatus | None) -> bool:
    """A delivered body or skeleton also replaces an empty proof that failed."""
    if finding.kind is Kind.UNFINISHED:
        return status is not None
    is_delivered = status in (TargetStatus.VERIFIED, TargetStatus.SKELETON)
    return is_delivered and finding.kind in (Kind.ERROR, Kind.UNDECIDED)


def _why_unfinished(operation: Operation) -> str:
    unnamed = [name for name in operation.waits_for if name not in operation.note]
    waits = f"It waits for {', '.join(f'`{name}`' for name in unnamed)}." if unnamed else ""
    return f"{operation.note} {waits}".strip() or "No verified body was found."


def declaration_counts(counts: DeclarationCounts) -> str:
    """Say where the verdicts came from. What was untouched was not looked at."""
    if counts == DeclarationCounts():
        return ""
    return (
        f"Declarations: {counts.verified} verified, {counts.cached} from the cache, "
        f"{counts.untouched} untouched."
    )


def whose_fault(claim: Claim) -> str:
    if claim.at_fault is not AtFault.TEXT:
        return ""
    corrected = (
        f' It could say: "{claim.corrected_requirement}"' if claim.corrected_requirement else ""
    )
    return f"The requirement's text seems to be at fault, and the contract right.{corrected}"
