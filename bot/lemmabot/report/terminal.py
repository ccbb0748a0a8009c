"""The report as plain text. Places are written `file:line:column:`, which editors can follow."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from lemmabot.findings import TargetStatus
from lemmabot.report import figures
from lemmabot.report.entries import Entry, place, related_lines
from lemmabot.report.escape import harmless, single_line
from lemmabot.report.model import Report
from lemmabot.report.sections import (
    GREEN_LINES,
    HOW_TO_WRITE_A_REQUIREMENT,
    Arranged,
    Section,
    arrange,
    folded,
    leaves_something_out,
)
from lemmabot.verdict import COULD_NOT_RUN


def as_text(report: Report, how_to_apply: str = "") -> str:
    """Write the report. `how_to_apply` is given if a diff with verified bodies follows it."""
    found = arrange(report)
    if found.is_green:
        return _green(report, found)
    first_step = f"Apply {found.verified} in the diff below: {how_to_apply}."
    to_apply = [first_step] if found.verified and how_to_apply else []
    commands = report.proofs.commands if report.proofs else ()
    blocks = [
        "\n".join(_answer(report)),
        _block("Could not run", map(single_line, report.breakdowns)),
        _block("To do", [*to_apply, *map(_entry, found.steps)]),
        _block("Operations", _operations(report)),
        *map(_section, found.sections),
        _block("Repeat with plain Dafny", map(single_line, commands)),
        "\n".join(_ending(report, found)),
    ]
    return "\n\n".join(block for block in blocks if block)


def _green(report: Report, found: Arranged) -> str:
    """Show the entries whole if they fit into ten lines, and else one line for each."""
    answer, ending = list(_answer(report)), list(_ending(report, found))
    room = GREEN_LINES - len(answer) - len(ending)
    body = [_section(section) for section in found.sections if section.label]
    if sum(text.count("\n") + 1 for text in body) > room:
        lines = folded(found.sections, room - 1)
        body = [single_line(f"{label}: {_one_line(entry)}") for label, entry in lines]
        if leaves_something_out(found.sections, lines):
            body.append("--verbose shows these in full.")
    lists = [_section(section) for section in found.sections if not section.label]
    return "\n".join([*answer, *body, *lists, *ending])


def _answer(report: Report) -> Iterator[str]:
    for name, verdict in report.verdicts.items():
        said = f"{verdict.conclusion.replace('_', ' ')} ({verdict.title})"
        yield f"{name}: {'no verdict' if verdict == COULD_NOT_RUN else said}"
    if report.proofs:
        return
    if report.found_no_requirements:
        yield HOW_TO_WRITE_A_REQUIREMENT
    elif report.operations:
        yield figures.operation_totals(report.operations)
    elif report.synthesis and not (report.breakdowns or report.findings):
        yield "Nothing to write: no declaration here needs it."


def _ending(report: Report, found: Arranged) -> Iterator[str]:
    if found.debt:
        yield f"{found.debt} --debt lists it."
    if parts := figures.footer(report):
        yield single_line("; ".join(parts))


def _operations(report: Report) -> Iterator[str]:
    rows = figures.operation_rows(report.operations)
    for operation, row in zip(report.operations, rows, strict=True):
        yield harmless(row)
        if operation.status is TargetStatus.VERIFIED and operation.note:
            yield f"    {single_line(operation.note)}"
    if report.operations and report.proofs:
        yield figures.operation_totals(report.operations)


def _section(section: Section) -> str:
    return _block(section.title, map(_entry, section.entries))


def _block(title: str, entries: Iterable[str]) -> str:
    body = "\n".join(entries)
    return f"{title}\n{indent(body, '  ')}" if body else ""


def _entry(entry: Entry) -> str:
    code = _quoted("\n\n".join(filter(None, [entry.evidence, entry.diff])))
    if not (entry.verb or entry.related or entry.details[1:] or code):
        return _one_line(entry)
    lines = [
        *map(single_line, [*entry.details[:1], *related_lines(entry.related), *entry.details[1:]]),
        *code,
        *([single_line(entry.fix.how_to_apply), *_quoted(entry.fix.text)] if entry.fix else []),
        *([single_line(f"To accept: {entry.accept}")] if entry.accept else []),
    ]
    return "\n".join([_heading(entry), *(f"    {line}" for line in lines if line)])


def _quoted(code: str) -> list[str]:
    return [f"| {line}".rstrip() for line in harmless(code).splitlines()]


def _one_line(entry: Entry) -> str:
    return single_line(f"{_heading(entry)}{':' * bool(entry.name)} {' '.join(entry.details)}")


def _heading(entry: Entry) -> str:
    where = f"{place(entry.file, entry.line, entry.column)}:" if entry.file else ""
    return single_line(f"{where} {entry.verb} {entry.name or entry.unnamed_object}")
