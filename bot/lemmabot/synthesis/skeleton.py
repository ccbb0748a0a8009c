"""L4: a body that resolves, says what is left to prove, and that plain Dafny does not accept.

All foreign text goes into `//` comments, one line each, so nothing in it can become code.
"""

import textwrap
from collections.abc import Iterator, Sequence

from lemmabot.analysis.unfinished import UnfinishedReason, skeleton_lines
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.excerpts import comments_within
from lemmabot.gate import Answer
from lemmabot.text import printable

LONGEST_ATTEMPT = 120
_WIDTH = 88
_NOTE = "// Note: "


def skeleton(
    declaration: Declaration,
    gap: UnfinishedReason | None,
    dialect: Dialect,
    *,
    reason: str = "",
    unmet: Sequence[str] = (),
    errors: Sequence[str] = (),
    attempt: str = "",
) -> Answer:
    lines = [_NOTE + _on_one_line(note) for note in persons_notes(declaration, gap)]
    lines += _comment("", reason)
    for postcondition in unmet:
        lines += _comment("TODO: prove ", postcondition)
    for error in errors:
        lines += _comment("TODO: Dafny said: ", error)
    lines += _commented_out(attempt)
    lines += dialect.unfinished_body(declaration)
    return Answer("\n".join(["{", *(f"  {line}" for line in skeleton_lines(lines)), "}"]))


def persons_notes(declaration: Declaration, gap: UnfinishedReason | None) -> list[str]:
    """Return the comments in a placeholder body, which a skeleton keeps as notes."""
    if gap is None:
        return []
    comments = comments_within(declaration)
    if gap is UnfinishedReason.SKELETON:
        return [comment.removeprefix(_NOTE) for comment in comments if comment.startswith(_NOTE)]
    inner = (text[2:-2] if text.startswith("/*") else text[2:] for text in comments)
    lines = (line.strip(" \t*/") for text in inner for line in text.split("\n"))
    # A bare marker says nothing that the skeleton does not.
    return [
        line
        for line in lines
        if len(line.split()) > 1 or (line and gap is not UnfinishedReason.MARKER)
    ]


def _comment(lead: str, text: str) -> list[str]:
    if not text:
        return []
    return textwrap.wrap(
        lead + _on_one_line(text),
        _WIDTH,
        initial_indent="// ",
        subsequent_indent="//   " if lead else "// ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _commented_out(attempt: str) -> Iterator[str]:
    lines = attempt.splitlines()
    if lines:
        yield "// The best attempt:"
    for line in lines[:LONGEST_ATTEMPT]:
        yield f"//   {_on_one_line(line.expandtabs(2))}".rstrip()
    if len(lines) > LONGEST_ATTEMPT:
        yield f"//   ... and {len(lines) - LONGEST_ATTEMPT} more lines"


def _on_one_line(text: str) -> str:
    """Blank out every line end, and every control character that could reorder or hide text."""
    return "".join(char if char.isprintable() else " " for char in printable(text))
