"""Read Duvet's citations: a `//=` line names a specification, and `//#` lines quote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lemmabot.claims.requirements.comments import Stated
from lemmabot.dafny.source.declarations import Declaration, tokens_within
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.source.outline import Outline
from lemmabot.text import printable

CITATION = re.compile(r"//=[^\r\n=][^\r\n]*+(?:\s*//=[^\r\n]*+)*+\s*//#")

_SETTING = re.compile(r"(\w+)\s*=\s*(.*)")
_NOT_CLAIMED = ("todo", "exception", "test")


@dataclass
class _Citation:
    first: Token
    kind: str = ""
    quoted: list[str] = field(default_factory=list)


def cited_requirements(outline: Outline) -> Iterator[Stated]:
    for citation in _citations(outline):
        place = _place(outline, citation.first.start)
        if place and citation.quoted and citation.kind not in _NOT_CLAIMED:
            text, line = " ".join(citation.quoted), outline.source.line_of(citation.first.start)
            yield Stated(printable(text), line, place[0], clause=place[1])


def _citations(outline: Outline) -> list[_Citation]:
    found: list[_Citation] = []
    end = None
    for comment in outline.comments:
        mark, text = comment.text[:3], comment.text[3:].strip()
        continues = end is not None and not outline.source.text[end : comment.start].strip()
        setting = _SETTING.fullmatch(text)
        if mark == "//=" and not setting and text.strip("="):
            found.append(_Citation(comment))
        elif mark == "//=" and setting and continues:
            found[-1].kind = setting[2].lower() if setting[1] == "type" else found[-1].kind
        elif mark == "//#" and continues:
            found[-1].quoted += text.split()
        else:
            end = None
            continue
        end = comment.end
    return found


def _place(outline: Outline, offset: int) -> tuple[Declaration, Span | None] | None:
    """Return the declaration that a citation speaks for, and its clause if it speaks for one."""
    following = tokens_within(outline.tokens, Span(offset, len(outline.source.text)))[:1]
    owner = outline.declaration_at(following[0].start) if following else None
    if owner is None or owner.kind in ("module", "import", "export"):
        return None
    if owner.span.start == following[0].start:
        return owner, None
    clauses = (clause.span for clause in owner.clauses if clause.span.covers(following[0].start))
    return next(((owner, span) for span in clauses), None)
