"""Write workflow commands for GitHub Actions, and keep other text from being read as one.

The runner obeys `::command::` at a line's start, even after spaces, and `##[command]` anywhere.
"""

import re
import secrets

from lemmabot.report.entries import related_lines
from lemmabot.report.escape import clip, harmless
from lemmabot.report.marks import LineMark, Severity, line_marks
from lemmabot.report.model import Report

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_KEPT_OF_EACH_LEVEL = 10
_LONGEST_MESSAGE = 4096
_START_OF_A_COMMAND = re.compile(r"(?:^|(?<=[\r\n]))[^\S\r\n]*:(?=:)|##(?=\[)")


def annotations(report: Report) -> list[str]:
    """Return the annotations of what is new. The runner keeps ten a level, so more are counted."""
    marks = [mark for mark in line_marks(report) if mark.is_new]
    lines: list[str] = []
    for severity, command in _COMMANDS.items():
        wanted = [_annotation(mark) for mark in marks if mark.severity is severity]
        if severity is Severity.ERROR:
            wanted[:0] = map(could_not_run, report.breakdowns)
        if len(wanted) > _KEPT_OF_EACH_LEVEL:
            shown = _KEPT_OF_EACH_LEVEL - 1
            rest = f"{len(wanted) - shown} more are in the report, as a step shows only ten."
            wanted[shown:] = [f"::{command} title=lemmabot::{rest}"]
        lines += wanted
    return lines


def could_not_run(cause: str) -> str:
    return f"::error title=lemmabot could not run::{_data(cause)}"


def could_be_obeyed(text: str) -> bool:
    return _START_OF_A_COMMAND.search(text) is not None


def fenced(text: str) -> str:
    """Return the text unchanged, between two lines that make the runner ignore commands."""
    token = secrets.token_hex(16)
    return f"::stop-commands::{token}\n{text}\n::{token}::"


def defused(text: str) -> str:
    """Return the text with a space inside whatever would start a command."""
    return _START_OF_A_COMMAND.sub(r"\g<0> ", text)


def _annotation(mark: LineMark) -> str:
    name, file, line = mark.subject.name, mark.subject.file, mark.subject.line
    title = f"{mark.rule}: {name}" if name else mark.rule
    column = f"col={mark.column}," if mark.column else ""
    place = f"file={_property(file)},line={max(line, 1)},{column}" if file else ""
    message = "\n".join([mark.message, *related_lines(mark.related)])
    return f"::{_COMMANDS[mark.severity]} {place}title={_property(title)}::{_data(message)}"


def _data(value: str) -> str:
    return clip(harmless(value), _LONGEST_MESSAGE).replace("%", "%25").replace("\n", "%0A")


def _property(value: str) -> str:
    return _data(value).replace(":", "%3A").replace(",", "%2C")
