"""Findings as the workflow commands that GitHub Actions turns into annotations."""

from lemmabot.findings import Finding, Weight
from lemmabot.report.escape import harmless
from lemmabot.report.model import Report

_LEVELS = {Weight.BLOCKS: "error", Weight.NEEDS_ACCEPTING: "warning", Weight.NOTE: "notice"}


def annotations(report: Report) -> list[str]:
    breakdowns = [f"::error title=lemmabot could not run::{_data(b)}" for b in report.breakdowns]
    return breakdowns + [_annotation(finding) for finding in report.findings if finding.new]


def without_commands(text: str, token: str) -> str:
    """The runner obeys `::command::` in any output, so text from a repository is fenced off."""
    return f"::stop-commands::{token}\n{text}\n::{token}::"


def _annotation(finding: Finding) -> str:
    title = f"{finding.kind}: {finding.name}" if finding.name else str(finding.kind)
    place = f"file={_property(finding.file)},line={max(finding.line, 1)}," if finding.file else ""
    return f"::{_LEVELS[finding.weight]} {place}title={_property(title)}::{_data(finding.message)}"


def _data(value: str) -> str:
    return harmless(value).replace("%", "%25").replace("\n", "%0A")


def _property(value: str) -> str:
    return _data(value).replace(":", "%3A").replace(",", "%2C")
