"""The report, check summaries and inline comments as GitHub's Markdown.

Text that is too long is never cut, which could leave a fence open or half a patch. It is rendered
again with fewer items in each list.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import quote

from lemmabot.findings import Claim, Operation
from lemmabot.report import entries, escape, figures, sections
from lemmabot.report.model import Report
from lemmabot.resources import render
from lemmabot.text import counted

MAX_BYTES = 59_000
"""GitHub refuses 65,536. The rest is room for a hidden marker."""

_ITEMS_PER_LIST = (40, 15, 5, 1, 0)
_GREEN_FRAME = 4  # the heading, the verdicts, a blank line and the footer
_MAX_SENTENCE = 600
_MAX_NAME = 160
_MAX_EVIDENCE = 2500
_T = TypeVar("_T")


@dataclass(frozen=True)
class Page:
    """Where a report is shown, and what GitHub holds beside it."""

    head_sha: str = ""
    blob_url: str = ""
    """Followed by a slash and a path, links to a file of the head."""
    branch: str | None = None
    can_apply: bool = False
    patch: str = ""
    """The verified bodies, where no branch could be written."""
    notices: Sequence[str] = ()
    """Lines of ready Markdown."""

    def branch_link(self) -> str:
        """Link to what the branch adds, so that it can be read before it is applied."""
        label = _code(self.branch or "")
        site = self.blob_url.rpartition("/blob/")[0]
        compare = f"{site}/compare/{self.head_sha}...{quote(self.branch or '')}"
        return f"[{label}]({compare})" if site else label

    def link(self, file: str, line: int, column: int | None = None) -> str:
        label = _code(entries.place(file, line, column))
        if not self.blob_url or len(file) > _MAX_NAME:
            return label
        target = f"{self.blob_url.rstrip('/')}/{quote(file, errors='surrogateescape')}"
        return f"[{label}]({target}#L{line})" if line else f"[{label}]({target})"


def report_comment(report: Report, page: Page) -> str:
    return _whole(report, page, headline=True)


def proofs_summary(report: Report, page: Page) -> str:
    return _whole(replace(report, claims=None), page, headline=False)


def claims_summary(report: Report, page: Page) -> str:
    only_claims = replace(report, proofs=None, synthesis=None)
    return _whole(only_claims, replace(page, patch=""), headline=False)


def dispute_comment(claim: Claim, *, suggest: bool = False) -> str:
    """Write a dispute's comment. With `suggest`, anchor it on exactly the suggestion's lines."""
    fix = _applicable(claim.suggestion.text, suggest) if claim.suggestion else ""
    return _fitted("dispute", claim=claim, fix=fix, suggest=suggest)


def skeleton_comment(operation: Operation, page: Page) -> str:
    return _fitted("skeleton", operation=operation, page=page)


def body_comment(operation: Operation) -> str:
    """Write the comment that suggests a body. Anchor it on exactly the suggestion's lines."""
    body = _applicable(operation.suggestion.text, True) if operation.suggestion else ""
    return _fitted("body", operation=operation, body=body)


def _whole(report: Report, page: Page, *, headline: bool) -> str:
    found = sections.arrange(report)
    values = {"report": report, "found": found, "page": page, "headline": headline}
    if found.is_green:
        room = sections.GREEN_LINES - _GREEN_FRAME - len(page.notices) - bool(found.debt)
        lines = sections.folded(found.sections, room)
        return _fitted("green", lines=lines, **values)
    patch = escape.exact_fence(page.patch, "diff") if page.patch else ""
    if not _can_be_posted(patch, MAX_BYTES * 3 // 4):
        patch = ""
    return _fitted("report", patch=patch, **values)


def _applicable(text: str, as_suggestion: bool) -> str:
    block = escape.exact_fence(text, "suggestion") if as_suggestion else escape.fence(text, "dafny")
    return block if _can_be_posted(block, MAX_BYTES // 2) else ""


def _can_be_posted(text: str, most_bytes: int) -> bool:
    try:
        return len(text.encode()) <= most_bytes
    except UnicodeEncodeError:  # bytes that are not UTF-8 would not survive a comment
        return False


def _fitted(template: str, **values: object) -> str:
    """Render a template with as many items in each list as GitHub has room for."""
    texts = (_render(template, most, values) for most in _ITEMS_PER_LIST)
    fitting = (text for text in texts if _can_be_posted(text, MAX_BYTES))
    return next(fitting, "This is too long to show. `lemmabot review` prints all of it.")


def _render(template: str, most: int, values: Mapping[str, object]) -> str:
    def first(items: Sequence[_T]) -> Sequence[_T]:
        return items[:most]

    def left_out(items: Sequence[object]) -> int:
        return max(len(items) - most, 0)

    text = render(
        f"report/{template}.md.j2",
        first=first,
        left_out=left_out,
        text=lambda value: escape.text(escape.clip(value, _MAX_SENTENCE)),
        code=_code,
        command=lambda value: escape.code(escape.clip(value, _MAX_SENTENCE)),
        fence=lambda value, language="": escape.fence(escape.clip(value, _MAX_EVIDENCE), language),
        table=lambda rows: escape.fence("\n".join(escape.clip(row, 2 * _MAX_NAME) for row in rows)),
        counted=counted,
        sections=sections,
        entries=entries,
        figures=figures,
        **values,
    )
    return text.strip() + "\n"


def _code(value: str) -> str:
    return escape.code(escape.clip(value, _MAX_NAME))
