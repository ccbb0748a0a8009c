"""Keep other people's text as text: it cannot mention, link, embed, or leave its cell or fence."""

import re

from lemmabot.text import printable

_ZERO_WIDTH_SPACE = "\N{ZERO WIDTH SPACE}"
# Terminal escapes, and the marks that reorder what a reader sees.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_CODE_SPAN = re.compile(r"`([^`]+)`")
_MARKUP = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]")
# GitHub finds these after Markdown is rendered, so a backslash does not stop them.
_AUTOMATIC_LINK = re.compile(r"@|#(?=\d)|:(?=//)|www(?=\.)|GH(?=-\d)", re.IGNORECASE)


def harmless(value: str) -> str:
    """Make text safe for a terminal or a log. Tabs and line feeds stay."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", printable(value).replace("\r\n", "\n"))


def single_line(value: str) -> str:
    return " ".join(harmless(value).split())


def clip(value: str, length: int) -> str:
    return value if len(value) <= length else f"{value[: length - 1]}…"


def text(value: str) -> str:
    """One line of Markdown that reads as `value`. What it has between backticks stays code."""
    pieces = _CODE_SPAN.split(single_line(value))
    return "".join(code(piece) if at % 2 else _prose(piece) for at, piece in enumerate(pieces))


def code(value: str) -> str:
    """A code span. Not for a table cell, where a bar would end it."""
    inside = _without_html_comments(single_line(value)) or " "
    ticks = "`" * (_longest_run_of_backticks(inside) + 1)
    padding = " " if "`" in (inside[0], inside[-1]) else ""
    return f"{ticks}{padding}{inside}{padding}{ticks}"


def fence(value: str, language: str = "") -> str:
    """A code block to be read."""
    return exact_fence(_without_html_comments(harmless(value)), language)


def exact_fence(value: str, language: str = "") -> str:
    """A code block to be applied, such as a patch or a suggestion: no character changes."""
    ticks = "`" * max(_longest_run_of_backticks(value) + 1, 3)
    inside = value.removesuffix("\n")
    return f"{ticks}{language}\n{inside}\n{ticks}"


def _prose(value: str) -> str:
    unlinked = _AUTOMATIC_LINK.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", value)
    escaped = _MARKUP.sub(r"\\\g<0>", unlinked)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _without_html_comments(value: str) -> str:
    """Break up `<!--`, since our hidden markers are HTML comments, read from the raw text."""
    return value.replace("<!--", f"<!{_ZERO_WIDTH_SPACE}--")


def _longest_run_of_backticks(value: str) -> int:
    return max(map(len, re.findall("`+", value)), default=0)
