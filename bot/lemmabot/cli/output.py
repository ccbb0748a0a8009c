"""Print a report, and end with the exit status that it calls for.

All output goes through here, so that in GitHub Actions no repository text reads as a command.
"""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, NoReturn, TextIO, cast

import typer

from lemmabot.cli.variables import in_github_actions
from lemmabot.errors import LemmabotError
from lemmabot.findings import TargetStatus
from lemmabot.report import Report, actions
from lemmabot.report.data import as_data
from lemmabot.report.escape import harmless
from lemmabot.report.sarif import as_sarif
from lemmabot.report.terminal import as_text
from lemmabot.verdict import PASSING, blocking

ALL_IS_WELL = 0
SOMETHING_TO_DO = 1
COULD_NOT_RUN = 2


def finish(report: Report, *, as_json: bool, sarif: Path | None = None) -> NoReturn:
    write_sarif(report, sarif)
    if as_json:
        print_json(as_data(report))
    else:
        print_report(report)
    raise typer.Exit(exit_status(report))


def exit_status(report: Report) -> int:
    if report.breakdowns:
        return COULD_NOT_RUN
    to_do = (
        any(verdict.conclusion not in PASSING for verdict in report.verdicts.values())
        or any(operation.status is not TargetStatus.VERIFIED for operation in report.operations)
        or blocking(report.findings)
    )
    return SOMETHING_TO_DO if to_do else ALL_IS_WELL


def fail(cause: str, *, as_json: bool) -> None:
    print(f"lemmabot: {harmless(cause)}", file=sys.stderr)
    if as_json:
        print_json(as_data(Report()) | {"breakdowns": [harmless(cause)]})


def write_sarif(report: Report, file: Path | None) -> None:
    if file:
        with writing(file, "Give --sarif another path. Finished work is cached."):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(as_sarif(report), indent=2) + "\n")


@contextmanager
def writing(path: Path | str, advice: str) -> Iterator[None]:
    """Turn a failure to write a file into an error that says what to do."""
    try:
        yield
    except OSError as error:
        raise LemmabotError(f"{path} cannot be written: {error.strerror}. {advice}") from None


def print_report(report: Report, how_to_apply: str = "", annotated: Report | None = None) -> None:
    """Print the report as text, and in GitHub Actions its annotations, or those of `annotated`."""
    text = as_text(report, how_to_apply)
    if in_github_actions():
        text = "\n".join([actions.fenced(text), *actions.annotations(annotated or report)])
    _print(text)


def print_json(data: dict[str, Any]) -> None:
    # A fence would spoil the JSON. No line of it starts with a colon, and this is the same value.
    print(json.dumps(data, indent=2).replace("##[", "##\\u005b"))


def print_text(text: str) -> None:
    _print(actions.fenced(text) if in_github_actions() and actions.could_be_obeyed(text) else text)


def _print(text: str) -> None:
    """Print text, with a question mark for each character that the terminal cannot show."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


@contextmanager
def guarded_standard_error() -> Iterator[None]:
    """In GitHub Actions, defuse errors, traces and logs, whoever prints them.

    A fence would not do: the runner reads the two streams in no fixed order.
    """
    if not in_github_actions():
        yield
        return
    with _DefusingStream(sys.stderr) as stream, redirect_stderr(cast(TextIO, stream)):
        yield


class _DefusingStream(io.TextIOBase):
    """Passes on whole lines, since a command could be written in two pieces."""

    def __init__(self, target: TextIO) -> None:
        self._target = target
        self._unfinished = ""

    def write(self, text: str) -> int:
        lines, line_end, self._unfinished = (self._unfinished + text).rpartition("\n")
        self._target.write(actions.defused(lines + line_end))
        return len(text)

    def close(self) -> None:
        if self._unfinished:
            self.write("\n")
        super().close()
