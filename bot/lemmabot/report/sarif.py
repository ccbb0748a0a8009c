"""The report as SARIF 2.1.0, for code scanning and editors.

Code scanning closes each alert that an upload lacks, so whoever asks for SARIF verifies every file.
It ignores `suppressions`, so what was accepted is left out.
"""

from typing import Any
from urllib.parse import quote

from lemmabot import __version__
from lemmabot.config import CONFIG_PATH
from lemmabot.findings import Kind
from lemmabot.report.escape import harmless
from lemmabot.report.marks import DISPUTED_CLAIM, LineMark, line_marks
from lemmabot.report.model import Report

_RULES: dict[str, str] = {
    Kind.ERROR: "Dafny refused the text or a proof",
    Kind.UNDECIDED: "The solver gave up on a proof",
    Kind.UNFINISHED: "A body is missing or is a placeholder",
    Kind.ASSUMPTION: "Something is trusted instead of proved",
    Kind.VACUOUS: "The preconditions contradict each other",
    Kind.CONTRADICTION: "The proof rests on a contradiction",
    Kind.WEAK_CONTRACT: "A body that ignores its inputs meets the contract",
    Kind.CONTRACT_CHANGE: "A guarantee changed",
    Kind.REJECTED: "An answer does not honestly prove its target",
    Kind.PROOF_COST: "A proof is dear or brittle",
    Kind.COVERAGE: "A requirement or a lemma has no counterpart",
    DISPUTED_CLAIM: "A contract does not say what its requirement says",
}


def as_sarif(report: Report) -> dict[str, Any]:
    """Return the SARIF log. Its paths are from the project's root, as code scanning expects."""
    marks = [mark for mark in line_marks(report) if not (mark.acceptance or mark.is_good_news)]
    rules = [
        {"id": rule, "shortDescription": _message(_RULES.get(rule, rule))}
        for rule in sorted({mark.rule for mark in marks})
    ]
    invocation = {
        "executionSuccessful": not report.breakdowns,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(cause)} for cause in report.breakdowns
        ],
    }
    run = {
        "tool": {"driver": {"name": "lemmabot", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(mark) for mark in marks],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _result(mark: LineMark) -> dict[str, Any]:
    subject = mark.subject
    location = _location(subject.file, subject.line, mark.column)
    if subject.name:
        location["logicalLocations"] = [{"fullyQualifiedName": harmless(subject.name)}]
    return {
        "ruleId": mark.rule,
        "level": mark.severity,
        "message": _message(f"{subject.name}: {mark.message}" if subject.name else mark.message),
        "locations": [location],
        "relatedLocations": [
            _location(each.file, each.line, each.column + 1)
            | {"id": number, "message": _message(each.message)}
            for number, each in enumerate(mark.related, 1)
        ],
        "partialFingerprints": {"lemmabotId/v1": subject.id},
        "baselineState": "new" if mark.is_new else "unchanged",
    }


def _location(file: str, line: int, column: int | None) -> dict[str, Any]:
    # Code scanning refuses a result that is in no file.
    uri = quote(file or CONFIG_PATH, errors="surrogateescape")
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": max(line, 1)} | ({"startColumn": column} if column else {}),
        }
    }


def _message(text: str) -> dict[str, str]:
    """Return a message in which no `[text](target)` is left for SARIF to read as a link."""
    return {"text": harmless(text).replace("](", "] (")}
