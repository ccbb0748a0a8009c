"""Print a report, and end with the exit status that it calls for."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer

from lemmabot.findings import Kind, TargetStatus
from lemmabot.report import Report
from lemmabot.report.data import as_data
from lemmabot.report.escape import harmless, single_line
from lemmabot.report.terminal import as_text
from lemmabot.verdict import Conclusion, blocking

ALL_IS_WELL = 0
SOMETHING_TO_DO = 1
COULD_NOT_RUN = 2


def finish(report: Report, *, as_json: bool) -> NoReturn:
    if as_json:
        print_json(as_data(report))
    else:
        print_text(as_text(report))
    raise typer.Exit(exit_status(report))


def exit_status(report: Report) -> int:
    if report.breakdowns:
        return COULD_NOT_RUN
    passing = (Conclusion.SUCCESS, Conclusion.NEUTRAL)
    to_do = (
        any(verdict.conclusion not in passing for verdict in report.verdicts.values())
        or any(operation.status is not TargetStatus.VERIFIED for operation in report.operations)
        or any(finding.kind is Kind.WEAK_CONTRACT for finding in report.findings)
        or blocking(report.findings)
    )
    return SOMETHING_TO_DO if to_do else ALL_IS_WELL


def fail(cause: str, *, as_json: bool) -> None:
    print(f"lemmabot: {harmless(cause)}", file=sys.stderr)
    if as_json:
        print_json(as_data(Report()) | {"breakdowns": [harmless(cause)]})


def print_json(data: dict[str, Any]) -> None:
    print(json.dumps(data, indent=2))


def print_text(text: str) -> None:
    """A terminal that cannot show a character gets a question mark, not a crash."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """A spinner with the latest step, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(first_step)) as status:
        yield lambda step: status.update(Text(single_line(step)))
