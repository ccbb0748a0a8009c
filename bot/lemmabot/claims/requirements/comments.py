"""Find the requirements that are written in a Dafny file's comments, and whose they are.

A requirement runs from its `Requirement:` label to an empty line or the next label. A comment
belongs to the declaration in whose signature it stands or whose last line it shares, and otherwise
to the one below it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lemmabot.claims.requirements.markdown import ID
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import LINE_END, Span
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.source.outline import Outline
from lemmabot.text import printable

_LABEL = re.compile(
    rf"(?i:(?:[-*]\s+)?[*_@]*requirements?)(?:\s+[\[(#]?(?:{ID}|\d+)[\])]?)?[*_]*\s*:[*_]*\s*"
)
_OTHER_LABEL = re.compile(
    r"@\w|(?:TODO|FIXME)\b|(?i:proof|note|see|example|rationale|hint|author)(?: \w+)?:"
)
_EXAMPLE = re.compile(r"example(?: \d+)?:(.*)", re.IGNORECASE)
_RULER = "-=*/#~_ \t\N{BOX DRAWINGS LIGHT HORIZONTAL}"


@dataclass(frozen=True)
class Example:
    text: str
    line: int


@dataclass(frozen=True)
class Stated:
    text: str
    line: int
    owner: Declaration | None
    """None where the comment stands by nothing that has a contract."""
    labelled: bool = True
    clause: Span | None = None
    """The one clause that it speaks for, if not for the whole contract."""


def stated_examples(outline: Outline) -> dict[Declaration, list[Example]]:
    """Return the `Example:` lines in the comments of each method and function that has results."""
    found: dict[Declaration, list[Example]] = {}
    for block in _blocks(outline) if _EXAMPLE.search(outline.source.text) else ():
        lines = (line for comment in block for line in _lines(comment))
        first_line = outline.source.line_of(block[0].start)
        labels = ((number, _EXAMPLE.match(line)) for number, line in enumerate(lines, first_line))
        examples = [Example(label[1].strip(), number) for number, label in labels if label]
        if examples and (owner := _owner(outline, block)) and owner.results:
            found.setdefault(owner, []).extend(examples)
    return found


def stated_requirements(outline: Outline, *, ordinary: bool = False) -> list[Stated]:
    """Return a file's requirements. With `ordinary`, a lemma with none takes the comment above."""
    found: list[Stated] = []
    for block in _blocks(outline):
        first_line = outline.source.line_of(block[0].start)
        lines = [line for comment in block for line in _lines(comment)]
        labelled = list(_labelled(lines))
        if not labelled and not ordinary:
            continue
        owner = _owner(outline, block)
        found += [Stated(text, first_line + offset, owner) for offset, text in labelled]
        if not labelled and owner and _documents_lemma(outline, block, owner):
            found.append(Stated(_paragraph(lines), first_line, owner, labelled=False))
    with_label = {stated.owner for stated in found if stated.labelled}
    return [s for s in found if s.labelled or (s.text and s.owner not in with_label)]


def _blocks(outline: Outline) -> Iterator[list[Token]]:
    """Yield each `/* */` comment, and each run of `//` comments on consecutive lines."""
    block: list[Token] = []
    for comment in outline.comments:
        if block and not _continues(outline, block, comment):
            yield block
            block = []
        block.append(comment)
    if block:
        yield block


def _continues(outline: Outline, block: Sequence[Token], comment: Token) -> bool:
    gap = outline.source.text[block[-1].end : comment.start]
    both_short = block[-1].text.startswith("//") and comment.text.startswith("//")
    if not both_short or gap.strip() or len(LINE_END.findall(gap)) != 1:
        return False
    # A comment that trails code goes on only in lines that are indented beyond that code.
    indent = outline.source.indent_at
    trails = _trails_code(outline, block[0])
    return not trails or len(indent(comment.start)) > len(indent(block[0].start))


def _trails_code(outline: Outline, comment: Token) -> bool:
    line = outline.source.line_span(outline.source.line_of(comment.start))
    return bool(outline.source.text[line.start : comment.start].strip())


def _lines(comment: Token) -> list[str]:
    text = printable(comment.text)
    if text.startswith("//"):
        return [text.lstrip("/!").strip()]
    inner = LINE_END.split(text[2:-2].lstrip("*!").rstrip("*"))
    return [re.sub(r"^\*+(?=\s|$)|^\*(?=\w)|\s\*+$", "", line.strip()).strip() for line in inner]


def _labelled(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    for offset, line in enumerate(lines):
        if label := _LABEL.match(line):
            yield offset, _paragraph([line[label.end() :], *lines[offset + 1 :]])


def _paragraph(lines: Sequence[str]) -> str:
    words: list[str] = []
    for position, line in enumerate(lines):
        is_blank = not line.strip(_RULER)
        if (is_blank and words) or (position and (_LABEL.match(line) or _OTHER_LABEL.match(line))):
            break
        words += [] if is_blank else line.split()
    return " ".join(words)


def _owner(outline: Outline, block: Sequence[Token]) -> Declaration | None:
    start, source = block[0].start, outline.source
    position = bisect_left(outline.tokens, start, key=lambda token: token.start)
    before = outline.tokens[position - 1] if position else None
    after = outline.tokens[position] if position < len(outline.tokens) else None
    above = _contract_at(outline, before)
    if above and above.span.covers(start):
        opens_body = above.body is None or (before is not None and before.start <= above.body.start)
        return above if opens_body else None
    if above and _trails_code(outline, block[0]):
        return above
    # With no body to close it, a declaration keeps the comments that are indented like its clauses.
    if above and above.body is None:
        neighbours = [above.span.start, *([after.start] if after else [])]
        if all(len(source.indent_at(start)) > len(source.indent_at(at)) for at in neighbours):
            return above
    return _contract_at(outline, after)


def _contract_at(outline: Outline, token: Token | None) -> Declaration | None:
    declaration = outline.declaration_at(token.start) if token else None
    return declaration if declaration and declaration.kind.is_callable else None


def _documents_lemma(outline: Outline, block: Sequence[Token], owner: Declaration) -> bool:
    line_of = outline.source.line_of
    just_above = line_of(block[-1].end - 1) + 1 == line_of(owner.span.start)
    return just_above and owner.kind is DeclarationKind.LEMMA
