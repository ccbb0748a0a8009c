"""The report as plain text. Places are written `file:line:`, which editors can follow."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from lemmabot.findings import Acceptance, Claim, ClaimStatus, Finding
from lemmabot.report.escape import harmless, single_line
from lemmabot.report.model import Report
from lemmabot.report.sections import (
    HOW_TO_WRITE_A_REQUIREMENT,
    Step,
    arrange,
    claim_standing,
    declaration_counts,
    operation_rows,
    operation_totals,
    spent,
    whose_fault,
)

_DEBT_SHOWN = 10


def as_text(report: Report) -> str:
    found = arrange(report)
    unchecked = report.proofs.unchecked if report.proofs else {}
    commands = report.proofs.commands if report.proofs else ()
    blocks = [
        _block("Could not run", map(single_line, found.breakdowns)),
        _block("To do", map(_step, found.steps)),
        _block("Guarantees changed, to accept", map(_finding, found.to_accept)),
        _block("To accept one, and then commit the file", _accept_commands(report)),
        _block("Accepted", (_accepted(*pair) for pair in found.accepted)),
        _block("Guarantees changed", map(_finding, found.guarantees)),
        _block("Operations", _operations(report)),
        _block("Claims", map(_claim, found.claims)),
        _block(
            "Claims",
            [HOW_TO_WRITE_A_REQUIREMENT]
            if report.found_no_requirements and not report.proofs
            else [],
        ),
        _block("Notes", map(_finding, found.notes)),
        _block("Already in the base, and not blocking", _debt(found.debt)),
        _block("Not checked", (single_line(f"{path}: {why}") for path, why in unchecked.items())),
        _block("Repeat with plain Dafny", map(single_line, commands)),
        "\n".join(_verdicts(report)),
    ]
    return "\n\n".join(block for block in blocks if block)


def _block(title: str, entries: Iterable[str]) -> str:
    body = "\n".join(entries)
    return f"{title}\n{indent(body, '  ')}" if body else ""


def _entry(heading: str, details: Iterable[str], evidence: str = "") -> str:
    lines = [single_line(heading), *(f"    {single_line(d)}" for d in details if d)]
    return "\n".join([*lines, *(f"    | {line}" for line in harmless(evidence).splitlines())])


def _place(file: str, line: int) -> str:
    return "".join(f"{part}:" for part in (file, line) if part)


def _step(step: Step) -> str:
    heading = f"{_place(step.file, step.line)} {step.verb} {step.name or step.unnamed_object}"
    shown = "\n\n".join(filter(None, [step.evidence, step.edit]))
    return _entry(heading, [] if step.dispute else [step.detail], shown)


def _finding(finding: Finding) -> str:
    heading = f"{_place(finding.file, finding.line)} {finding.name} ({finding.kind} {finding.id})"
    return _entry(heading, [finding.message], finding.evidence)


def _accept_commands(report: Report) -> Iterator[str]:
    found = arrange(report)
    disputes = [step.dispute for step in found.steps if step.dispute]
    waiting: list[Finding | Claim] = [*found.to_accept, *disputes] if report.base else []
    for subject in waiting:
        yield single_line(f"{report.accept_command(subject.id)}  # {subject.name or subject.file}")


def _accepted(acceptance: Acceptance, subject: Finding | Claim) -> str:
    heading = f"{_place(subject.file, subject.line)} {subject.name} ({subject.id})"
    what = subject.message if isinstance(subject, Finding) else subject.explanation
    return _entry(heading, [what, f"Why: {acceptance.reason}", f"By {acceptance.by}"])


def _debt(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:_DEBT_SHOWN]:
        yield single_line(f"{_place(finding.file, finding.line)} {finding.name} ({finding.kind})")
    if len(findings) > _DEBT_SHOWN:
        yield f"and {len(findings) - _DEBT_SHOWN} more, which --json lists"


def _operations(report: Report) -> Iterator[str]:
    for operation, row in zip(report.operations, operation_rows(report.operations), strict=True):
        yield harmless(row)
        if operation.status == "verified" and operation.note:
            yield f"    {single_line(operation.note)}"
    if report.operations:
        yield operation_totals(report.operations)
    elif report.synthesis and not report.proofs and not (report.breakdowns or report.findings):
        yield "Nothing to write: no declaration here is unfinished."


def _claim(claim: Claim) -> str:
    disputed = claim.status is ClaimStatus.DISPUTED
    details = [
        f"Requirement: {claim.requirement}",
        f"It says: {claim.reading}" if disputed and claim.reading else "",
        claim.explanation if claim.status is not ClaimStatus.CONFIRMED else "",
        whose_fault(claim),
        *claim.notes,
    ]
    heading = f"{_place(claim.file, claim.line)} {claim.name}: {claim_standing(claim)}"
    entry = _entry(heading, details, claim.evidence)
    if claim.suggestion:
        fix = _entry("This says the requirement, and verifies:", [], claim.suggestion.text)
        entry += f"\n    {fix}"
    return entry


def _verdicts(report: Report) -> Iterator[str]:
    for name, verdict in report.verdicts.items():
        yield f"{name}: {verdict.conclusion.replace('_', ' ')} ({verdict.title})"
    if report.proofs and (counts := declaration_counts(report.proofs.declarations)):
        yield counts
    means = [*report.toolchains, *([spent(report.usage)] if report.usage.calls else [])]
    if means:
        yield "; ".join(means)
