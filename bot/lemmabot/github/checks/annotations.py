"""Findings as a check's annotations, which GitHub shows as plain text on any line of any file."""

from collections.abc import Iterable, Set

from lemmabot.findings import Claim, Finding, Weight
from lemmabot.github.api.webhooks import Json
from lemmabot.report.breakage import explanation
from lemmabot.report.diffs import with_carets
from lemmabot.report.entries import entry_for, related_lines

_LEVELS = {Weight.BLOCKS: "failure", Weight.NEEDS_ACCEPTING: "warning", Weight.NOTE: "notice"}
# GitHub allows 64 KB, and a character can take four bytes.
_MAX_MESSAGE_LENGTH = 4000
_MAX_TITLE_LENGTH = 60


def annotate_findings(findings: Iterable[Finding], accepted: Set[str]) -> list[Json]:
    """Annotate each new finding. An acceptance changes neither their number nor their order."""
    annotations = []
    for finding in sorted(findings, key=lambda finding: list(Weight).index(finding.weight)):
        if not (finding.new and finding.file):
            continue
        weight, entry, breakage = finding.weight, entry_for(finding), finding.breakage
        paragraphs = [finding.message, *related_lines(finding.related), entry.evidence, entry.diff]
        paragraphs += [explanation(breakage), with_carets(breakage.diff)] if breakage else []
        if weight is Weight.NEEDS_ACCEPTING and finding.id in accepted:
            weight = Weight.NOTE
        elif weight is Weight.NEEDS_ACCEPTING:
            paragraphs.insert(1, _how_to_accept(finding.id))
        title = f"{finding.kind}: {finding.name}" if finding.name else finding.kind.value
        annotation = _annotation(finding.file, finding.line, weight, title, paragraphs)
        if finding.column is not None:
            annotation |= dict.fromkeys(("start_column", "end_column"), finding.column + 1)
        annotations.append(annotation)
    return annotations


def annotate_dispute(claim: Claim) -> Json:
    paragraphs = [claim.explanation, _how_to_accept(claim.id), f"Requirement: {claim.requirement}"]
    return _annotation(claim.file, claim.line, Weight.BLOCKS, f"disputed: {claim.name}", paragraphs)


def _how_to_accept(finding_id: str) -> str:
    return f"If this is meant, comment: /lemmabot accept {finding_id} REASON"


def _annotation(path: str, line: int, weight: Weight, title: str, paragraphs: list[str]) -> Json:
    return {
        "path": path,
        "start_line": max(line, 1),
        "end_line": max(line, 1),
        "annotation_level": _LEVELS[weight],
        "title": title[:_MAX_TITLE_LENGTH],
        "message": "\n\n".join(filter(None, paragraphs))[:_MAX_MESSAGE_LENGTH] or title,
    }
