"""Read Duvet's citations: `//=` lines name a specification, and `//#` lines quote it.

As in Duvet, a citation is a run of adjacent lines. Its settings come in any order, and the first
one after a quotation starts the next citation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from pydantic import BaseModel, Field, ValidationError

from lemmabot.claims.requirements.comments import Stated
from lemmabot.claims.requirements.sources import Sources
from lemmabot.config import read_toml
from lemmabot.dafny.source.declarations import Declaration, tokens_within
from lemmabot.dafny.source.file import LINE_END, SourceFile, Span
from lemmabot.dafny.source.outline import Outline
from lemmabot.errors import LemmabotError
from lemmabot.text import printable

DUVET_CONFIG = ".duvet/config.toml"

_NOT_CLAIMED = ("todo", "exception", "test", "spec")


class _Style(BaseModel):
    meta: str = "//="
    content: str = "//#"


class _SourceGroup(BaseModel):
    pattern: str = "*"
    type: str = "implementation"
    style: _Style = Field(default=_Style(), alias="comment-style")


class _DuvetConfig(BaseModel):
    source: list[_SourceGroup] = []


@dataclass
class _Citation:
    line: int
    settings: dict[str, str]
    quoted: list[str] = field(default_factory=list)


def cited_requirements(sources: Sources, path: str) -> Iterator[Stated]:
    """Yield the citations that claim something of a declaration or of one of its clauses."""
    source = sources.files[path]
    for group in _groups_of(sources, path):
        for citation in _citations(source, group):
            is_claimed = citation.settings["type"].lower() not in _NOT_CLAIMED
            start = source.line_span(citation.line).start
            if is_claimed and (place := _place(sources.outline(path), start)):
                text = printable(" ".join(citation.quoted))
                yield Stated(text, citation.line, place[0], clause=place[1])


def has_citations(source: SourceFile) -> bool:
    """Return whether it has any in Duvet's default style."""
    return bool(_citations(source, _SourceGroup()))


def _groups_of(sources: Sources, path: str) -> list[_SourceGroup]:
    """Return the `[[source]]` tables of the nearest configuration that take the file in."""
    for folder in PurePosixPath(path).parents:
        name = str(folder / DUVET_CONFIG)
        if (raw := sources.read(name)) is None:
            continue
        try:
            groups = _DuvetConfig.model_validate(read_toml(raw, name)).source
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(key for key in problem["loc"] if isinstance(key, str))
            raise LemmabotError(f"{name}: {key}: {problem['msg']}. Correct it.") from None
        # In Duvet a pattern may start in any folder, and `*` crosses folders.
        inside = f"/{PurePosixPath(path).relative_to(folder)}"
        matching = [g for g in groups if fnmatchcase(inside, f"*/{g.pattern.replace('**/', '*')}")]
        return matching or [_SourceGroup()]
    return [_SourceGroup()]


def _citations(source: SourceFile, group: _SourceGroup) -> list[_Citation]:
    meta, content = group.style.meta, group.style.content
    found: list[_Citation] = []
    current: _Citation | None = None
    lines = LINE_END.split(source.text) if meta in source.text else ()
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith(meta):
            if current is None or current.quoted:
                found.append(current := _Citation(number, {"type": group.type}))
            key, is_named, value = line.removeprefix(meta).partition("=")
            current.settings[key.strip() if is_named else "source"] = value.strip()
        elif current and line.startswith(content):
            current.quoted += line.removeprefix(content).split()
        else:
            current = None
    return [citation for citation in found if citation.quoted and "source" in citation.settings]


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
