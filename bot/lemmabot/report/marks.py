"""Reduce a report to marks on lines of files, which annotations and SARIF both show."""

from dataclasses import dataclass
from enum import StrEnum

from lemmabot.findings import Acceptance, Claim, ClaimStatus, Finding, Location, Weight
from lemmabot.report.breakage import explanation
from lemmabot.report.entries import entry_for
from lemmabot.report.model import Report

DISPUTED_CLAIM = "disputed-claim"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class LineMark:
    subject: Finding | Claim
    rule: str
    """A finding's kind, or DISPUTED_CLAIM."""
    severity: Severity
    message: str
    is_new: bool
    acceptance: Acceptance | None

    @property
    def column(self) -> int | None:
        """Counted from 1, as annotations and SARIF do."""
        column = self.subject.column if isinstance(self.subject, Finding) else None
        return None if column is None else column + 1

    @property
    def is_good_news(self) -> bool:
        return isinstance(self.subject, Finding) and self.subject.good_news

    @property
    def related(self) -> tuple[Location, ...]:
        return self.subject.related if isinstance(self.subject, Finding) else ()


def line_marks(report: Report) -> list[LineMark]:
    """Return a mark for each finding and dispute. Debt and what was accepted are only notes."""
    in_force = {subject.id: acceptance for acceptance, subject in report.in_force}
    disputes = [claim for claim in report.all_claims if claim.status is ClaimStatus.DISPUTED]
    subjects: list[Finding | Claim] = [*report.findings, *disputes]
    return [_mark(report, subject, in_force.get(subject.id)) for subject in subjects]


def _mark(report: Report, subject: Finding | Claim, acceptance: Acceptance | None) -> LineMark:
    if isinstance(subject, Claim):
        rule, severity, is_new, is_acceptable = DISPUTED_CLAIM, Severity.ERROR, True, True
        lines = [subject.explanation, f"Requirement: {subject.requirement}"]
    else:
        rule, is_new, lines = (
            subject.kind.value,
            subject.new,
            [subject.message, explanation(subject.breakage)],
        )
        is_acceptable = subject.weight is Weight.NEEDS_ACCEPTING
        if is_acceptable:  # what a person is asked to accept: a diff, or Dafny's errors
            entry = entry_for(subject)
            lines += (entry.evidence, entry.diff)
        severity = Severity.WARNING if is_acceptable else Severity.ERROR
        if subject.weight is Weight.NOTE or not is_new:
            severity = Severity.NOTE
    if not is_acceptable:
        acceptance = None
    elif acceptance:
        severity = Severity.NOTE
        lines.append(f"Accepted: {acceptance.reason}")
    elif is_new and report.base:
        lines.insert(1, f"If this is meant, run: {report.accept_command(subject.id)}")
    return LineMark(subject, rule, severity, "\n".join(filter(None, lines)), is_new, acceptance)
