"""List what a person still has to do. A check that does not pass always has a step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lemmabot.findings import (
    Claim,
    Finding,
    Kind,
    Level,
    Mismatch,
    Operation,
    TargetStatus,
)
from lemmabot.iterables import by_key
from lemmabot.report import breakage
from lemmabot.report.diffs import with_carets
from lemmabot.report.entries import (
    Entry,
    claim_status,
    entry_for,
    fix_for,
    whose_fault,
)
from lemmabot.report.model import Report
from lemmabot.verdict import awaiting_acceptance, blocking

_VERBS = {
    Kind.UNDECIDED: "Help the solver with",
    Kind.UNFINISHED: "Finish",
    Kind.VACUOUS: "Fix the preconditions of",
    Kind.CONTRADICTION: "Remove the contradiction under",
    Kind.WEAK_CONTRACT: "Strengthen the contract of",
    Kind.REJECTED: "Rework",
}
_CHOICES = {
    Kind.ERROR: "Fix or accept the failing proof of",
    Kind.UNDECIDED: "Fix or accept the undecided proof of",
    Kind.UNFINISHED: "Finish or accept",
    Kind.ASSUMPTION: "Prove or accept the assumption in",
}
_MARK_IT = "If it is meant to be trusted, write it as an `{:axiom}`."
_MARK_IT_FIRST = (
    "Accepting does not clear the warning. If it is meant to be trusted, write it as an "
    "`{:axiom}`, as in `assume {:axiom} P;`, and then accept the ID in the new report."
)


def steps_of(report: Report) -> list[Entry]:
    """Return the steps, most urgent first. Applying verified bodies is not among them."""
    withheld = report.claims.withheld if report.claims else ""
    warned = _warned_assumptions(report)
    waiting = awaiting_acceptance(report.findings, report.accepted_ids)
    by_id = by_key((f.id, f) for f in waiting if f not in warned)
    merged = {warning for warnings in warned.values() for warning in warnings}
    return [
        *_fixes(report, [f for f in blocking(report.findings) if f not in merged]),
        *(_warned_assumption(report, *pair) for pair in warned.items()),
        *([Entry(verb="Have a model check the claims", details=(withheld,))] if withheld else []),
        *(_dispute(report, claim) for claim in report.open_disputes),
        *(step for findings in by_id.values() for step in _choices(report, findings)),
    ]


def _warned_assumptions(report: Report) -> dict[Finding, list[Finding]]:
    """Return each unmarked assumption, accepted or not, with the warnings that fail its line."""
    warnings = by_key(((f.file, f.line), f) for f in blocking(report.findings) if f.is_warning)
    return {
        f: warnings[f.file, f.line]
        for f in awaiting_acceptance(report.findings, frozenset())
        if f.kind is Kind.ASSUMPTION and not f.is_axiom and (f.file, f.line) in warnings
    }


def _warned_assumption(report: Report, assumption: Finding, warnings: Sequence[Finding]) -> Entry:
    said = dict.fromkeys(finding.message for finding in (assumption, *warnings))
    return replace(
        entry_for(warnings[0]),
        verb="Prove or mark the assumption in",
        details=(*said, _MARK_IT_FIRST if report.can_accept else _MARK_IT),
    )


def _fixes(report: Report, blockers: Sequence[Finding]) -> Iterator[Entry]:
    """Yield the steps that only a fix settles. Synthesis words those that it has tried."""
    tried = {(o.file, o.name): o.status for o in report.operations}
    own = [
        f
        for f in blockers
        if not (f.breakage or _is_told_by_synthesis(f, tried.get((f.file, f.name))))
    ]
    yield from _broken_proofs(report, blockers)
    left = {(o.file, o.name): o for o in report.operations if o.status is not TargetStatus.VERIFIED}
    for finding in own:
        entry = replace(entry_for(finding), verb=_verb(finding))
        is_its_proof = finding.kind in (Kind.ERROR, Kind.UNDECIDED)
        if is_its_proof and (operation := left.pop((finding.file, finding.name), None)):
            details = dict.fromkeys((*entry.details, _why_unfinished(operation)))
            entry = replace(entry, details=tuple(details))
        yield entry
    said = {(f.file, f.name, f.message) for f in own}
    broken = {(f.file, f.name) for f in blockers if f.breakage}
    for place, operation in left.items():
        if place not in broken and (*place, operation.note) not in said:
            yield Entry(
                operation.name,
                operation.file,
                operation.line,
                (_why_unfinished(operation),),
                verb="Fix" if operation.is_repair else "Finish",
                has_skeleton=operation.level is Level.SKELETON,
            )


def _verb(finding: Finding) -> str:
    if finding.name:
        return _VERBS.get(finding.kind, "Fix")
    if not finding.file:
        return "Fix this"
    return "Get Dafny through" if finding.kind is Kind.UNDECIDED else "Fix"


def _broken_proofs(report: Report, blockers: Sequence[Finding]) -> Iterator[Entry]:
    """Yield a step for each broken declaration. Those with one cause stand together."""
    repairs = {(o.file, o.name): o for o in report.operations}
    causes = by_key(((b.edits, b.is_certain), f) for f in blockers if (b := f.breakage))
    for findings in causes.values():
        broken = by_key(((f.file, f.name), f) for f in findings)
        for position, (place, errors) in enumerate(broken.items()):
            also_broken = () if position else tuple(name for _, name in broken)[1:]
            step = _broken_proof(errors, repairs.get(place), also_broken, report.is_written)
            yield replace(step, diff="") if position else step


def _broken_proof(
    errors: Sequence[Finding],
    repair: Operation | None,
    also_broken: tuple[str, ...],
    is_written: bool,
) -> Entry:
    first = errors[0]
    assert first.breakage is not None
    is_mended = repair is not None and repair.status is TargetStatus.VERIFIED
    verb, where = ("Commit", "is now in the file") if is_written else ("Take", "is ready")
    label = "What broke it" if first.breakage.is_certain else "What may have broken it"
    details = [
        first.message,
        breakage.explanation(first.breakage, also_broken),
        f"A verified repair {where}." if is_mended else "",
        _why_unfinished(repair) if repair and not is_mended else "",
    ]
    related = list(first.related)
    for error in errors[1:]:
        related += (error.location, *error.related)
    return replace(
        entry_for(first),
        verb=f"{verb} the repair of" if is_mended else _verb(first),
        details=tuple(filter(None, details)),
        related=tuple(related),
        evidence="\n".join(dict.fromkeys(error.evidence for error in errors if error.evidence)),
        diff=first.breakage.diff and f"// {label}:\n{with_carets(first.breakage.diff)}",
    )


def _choices(report: Report, findings: Sequence[Finding]) -> list[Entry]:
    """Return the steps for findings that share an ID: one, if a person may accept them."""
    if not report.can_accept:
        return list(map(_without_accepting, findings))
    first, *others = findings
    what = "removal of" if first.removed else "change to"
    entry = replace(
        entry_for(first),
        verb=_CHOICES.get(first.kind, f"Undo or accept the {what}"),
        accept=report.accept_command(first.id),
    )
    if others:
        places = (each.location for each in others)
        shared = f"It is the same in these {len(findings)} places, so one ID covers them."
        entry = replace(entry, related=(*entry.related, *places), details=(*entry.details, shared))
    return [entry]


def _without_accepting(finding: Finding) -> Entry:
    entry = entry_for(finding)
    if finding.kind is Kind.ASSUMPTION and finding.name:
        return replace(entry, verb="Prove what is assumed in", details=(*entry.details, _MARK_IT))
    return replace(entry, verb=_verb(finding))


def _dispute(report: Report, claim: Claim) -> Entry:
    details = [
        f"Its claim is {claim_status(claim)}.",
        f"Requirement: “{claim.requirement}”",
        f"It says: {claim.reading}" if claim.reading else "",
        claim.explanation,
        whose_fault(claim),
        *claim.notes,
    ]
    return Entry(
        claim.name,
        claim.file,
        claim.line,
        tuple(filter(None, details)),
        evidence=claim.evidence,
        fix=fix_for(claim),
        verb="Strengthen" if claim.kind is Mismatch.WEAKENED else "Settle the dispute on",
        accept=report.accept_command(claim.id) if report.can_accept else "",
    )


def _is_told_by_synthesis(finding: Finding, status: TargetStatus | None) -> bool:
    """Return whether an operation reports it: it is unfinished, or got a body or a skeleton."""
    if finding.kind is Kind.UNFINISHED:
        return status is not None
    is_delivered = status in (TargetStatus.VERIFIED, TargetStatus.SKELETON)
    return is_delivered and finding.kind in (Kind.ERROR, Kind.UNDECIDED)


def _why_unfinished(operation: Operation) -> str:
    unnamed = [name for name in operation.waits_for if name not in operation.note]
    waits = f"It waits for {', '.join(f'`{name}`' for name in unnamed)}." if unnamed else ""
    return f"{operation.note} {waits}".strip() or "No verified body was found."
