"""Choose what the review says, and find each remark a place in the diff."""

from collections.abc import Mapping

from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.findings import Claim, ClaimStatus, Operation, Suggestion, TargetStatus
from lemmabot.github.checkout import Checkout
from lemmabot.github.comments.threads import Remark, Topic
from lemmabot.github.hunks import within_one_hunk
from lemmabot.report import Report
from lemmabot.report.markdown import Page, body_comment, dispute_comment, skeleton_comment

Hunks = Mapping[str, list[range]]


async def remarks_on(report: Report, page: Page, checkout: Checkout) -> list[Remark]:
    """Return the review's remarks, the most urgent first, since only so many get a thread."""
    disputes = report.open_disputes
    subjects: list[Claim | Operation] = [*disputes, *report.operations]
    hunks = {file: await checkout.hunks(file) for file in {subject.file for subject in subjects}}
    remarks = []
    for claim in disputes:
        exact = _lines_to_replace(claim.suggestion, claim.file, hunks)
        body = dispute_comment(claim, suggest=exact is not None)
        lines = exact or _line_near(claim, hunks, checkout)
        remarks.append(Remark(Topic.DISPUTE, claim, lines, body))
    for operation in report.operations:
        if operation.status is TargetStatus.SKELETON:
            lines, body = _line_near(operation, hunks, checkout), skeleton_comment(operation, page)
            remarks.append(Remark(Topic.SKELETON, operation, lines, body))
        elif operation.status is TargetStatus.VERIFIED and operation.suggestion:
            exact = _lines_to_replace(operation.suggestion, operation.file, hunks)
            body = body_comment(operation)
            remarks.append(Remark(Topic.BODY, operation, exact, body))
    return sorted(remarks, key=lambda remark: list(Topic).index(remark.topic))


def is_settled(report: Report, topic: str, subject_id: str) -> bool:
    """Return whether the run really saw the end of what a thread is about."""
    if topic == Topic.DISPUTE:
        if subject_id in report.accepted_ids:
            return True
        unread = (c.id for c in report.all_claims if c.status is ClaimStatus.UNCHECKED)
        return bool(report.claims and not report.claims.breakdowns and subject_id not in unread)
    statuses = {operation.id: operation.status for operation in report.operations}
    if subject_id in statuses:
        return statuses[subject_id] is not TargetStatus.PENDING
    return not any(part.breakdowns for part in (report.proofs, report.synthesis) if part)


def _lines_to_replace(
    suggestion: Suggestion | None, file: str, hunks: Hunks
) -> tuple[int, int] | None:
    if suggestion is None or suggestion.file != file:
        return None
    lines = suggestion.first_line, suggestion.last_line
    return lines if within_one_hunk(hunks[file], *lines) else None


def _line_near(
    subject: Claim | Operation, hunks: Hunks, checkout: Checkout
) -> tuple[int, int] | None:
    """The line of the declaration's name or, if the diff does not show that, its first that is."""
    shown = hunks[subject.file]
    last = subject.line
    if shown and not within_one_hunk(shown, subject.line, subject.line):
        source = SourceFile(subject.file, checkout.scope.head.read(subject.file) or b"")
        named = (d for d in outline(source).declarations if d.qualified_name == subject.name)
        last = next((source.line_of(declaration.span.end - 1) for declaration in named), last)
    lines = (line for line in range(subject.line, last + 1) if within_one_hunk(shown, line, line))
    return next(((line, line) for line in lines), None)
