"""Move a report's places from the merge commit to the pull request's head.

A `pull_request` job checks out the head merged with the base, and GitHub draws annotations on the
head alone.
"""

from dataclasses import replace
from difflib import SequenceMatcher
from typing import TypeVar

from lemmabot.findings import Claim, Finding, Location
from lemmabot.git.local import file_at, find_commit
from lemmabot.report import Report
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult
from lemmabot.tree import Tree

_Placed = TypeVar("_Placed", Finding, Claim, Location)
_Part = TypeVar("_Part", ProofsResult, SynthesisResult, ClaimsResult)


async def on_the_head(report: Report, merged: Tree, head_sha: str) -> Report:
    """Return the report with the head's lines. One that only the base has goes to that above."""
    if not await find_commit(merged.root, head_sha):
        return report
    related = (place for finding in report.findings for place in finding.related)
    places: list[Finding | Claim | Location] = [*report.findings, *report.all_claims, *related]
    lines: dict[str, dict[int, int]] = {}
    for file in {place.file for place in places if place.file and place.line}:
        if (on_head := await file_at(merged.root, head_sha, file)) is not None:
            lines[file] = _line_numbers(merged.read(file) or b"", on_head)

    def moved(item: _Placed) -> _Placed:
        return replace(item, line=lines.get(item.file, {}).get(item.line, item.line))

    def with_findings_moved(part: _Part) -> _Part:
        findings = (replace(moved(f), related=tuple(map(moved, f.related))) for f in part.findings)
        return replace(part, findings=tuple(findings))

    claims = report.claims and replace(report.claims, claims=tuple(map(moved, report.all_claims)))
    return replace(
        report,
        proofs=report.proofs and with_findings_moved(report.proofs),
        synthesis=report.synthesis and with_findings_moved(report.synthesis),
        claims=claims and with_findings_moved(claims),
    )


def _line_numbers(source: bytes, target: bytes) -> dict[int, int]:
    """Map each line of `source` to one of `target`, both counted from 1."""
    matcher = SequenceMatcher(None, source.splitlines(), target.splitlines())
    return {
        start + offset + 1: max(min(target_start + offset + 1, target_end), 1)
        for _, start, end, target_start, target_end in matcher.get_opcodes()
        for offset in range(end - start)
    }
