"""Tell unfinished declarations from those that lack a body on purpose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from lemmabot.analysis.bodiless import excuse_for_no_body
from lemmabot.analysis.program import analysis_of
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import scan
from lemmabot.dafny.source.outline import Outline, outline
from lemmabot.findings import stable_id

SKELETON_MARK = "// lemmabot skeleton v1"

_PLACEHOLDERS = (
    ("assume", "false"),
    ("assume", "{:", "axiom", "}", "false"),
)
_GENERATED = re.compile(r"do\W+not\W+(?:modify|edit)|@generated", re.IGNORECASE)


class UnfinishedReason(StrEnum):
    """How a declaration is unfinished."""

    NO_BODY = "no body"
    MARKER = "a marker comment for a body"
    ASSUME_FALSE = "a body that only assumes false"
    SKELETON = "a skeleton for a body"
    EMPTY = "an empty body"
    """Unfinished only if it fails to verify: a quarter of real lemmas need no proof text."""


@dataclass(frozen=True)
class Target:
    declaration: Declaration
    gap: UnfinishedReason


def find_targets(program: Program, config: Config) -> list[Target]:
    """Return what may be written unasked in the program's main file. An empty body may verify."""
    if config.excludes(program.path) or is_generated(program.outline):
        return []
    return [
        Target(declaration, gap)
        for declaration in program.outline.declarations
        if (gap := gap_of(declaration, config.synthesis.markers))
        and not inherits_body(program, declaration)
        and not (declaration.kind.is_function and _is_specification(program, declaration))
    ]


def gap_of(declaration: Declaration, markers: Sequence[str]) -> UnfinishedReason | None:
    """Return how a method, constructor, lemma or function is unfinished; None if it is not."""
    if not declaration.kind.is_callable or declaration.kind is DeclarationKind.ITERATOR:
        return None
    if declaration.body is None:
        return None if excuse_for_no_body(declaration) else UnfinishedReason.NO_BODY
    words = tuple(token.text for token in declaration.body_tokens if token.text != ";")
    if words in _PLACEHOLDERS:
        return UnfinishedReason.ASSUME_FALSE
    if words:
        return UnfinishedReason.SKELETON if is_skeleton(declaration) else None
    comments = outline(declaration.source).comments_in(declaration.body)
    marked = any(_has_marker(comment.text, marker) for comment in comments for marker in markers)
    return UnfinishedReason.MARKER if marked else UnfinishedReason.EMPTY


def inherits_body(program: Program, declaration: Declaration) -> bool:
    """Return whether a refining member has no code of its own, and Dafny verifies its parent's."""
    if declaration.body_tokens or not declaration.may_refine:
        return False
    return any(parent.body is not None for parent in analysis_of(program).inherited(declaration))


def is_generated(found: Outline) -> bool:
    """Return whether it has a do-not-edit notice above its first declaration."""
    first = found.declarations[0].span.start if found.declarations else 0
    return any(_GENERATED.search(comment.text) for comment in found.comments_in(Span(0, first)))


def skeleton_lines(lines: Sequence[str]) -> list[str]:
    """The inside of a skeleton's body: `lines` under a mark that shows if anyone edits them."""
    return [f"{SKELETON_MARK} {_seal(' '.join(lines))}: not proved; replace this body", *lines]


def is_skeleton(declaration: Declaration) -> bool:
    """Return whether the body is a skeleton of ours in which only white space has changed."""
    if declaration.body is None:
        return False
    inside = declaration.source.slice(declaration.body)[1:-1].lstrip()
    if not inside.startswith(SKELETON_MARK):
        return False
    mark = scan(inside)[1][0]
    return mark.text.startswith(f"{SKELETON_MARK} {_seal(inside[mark.end :])}:")


def _seal(text: str) -> str:
    return stable_id("".join(text.split()))


def _has_marker(comment: str, marker: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(marker)}(?!\w)", comment, re.IGNORECASE) is not None


def _is_specification(program: Program, function: Declaration) -> bool:
    """Return whether a body would decide a promise: it has no `ensures`, or is under a contract."""
    if not any(own.ensures for own in (function, *analysis_of(program).inherited(function))):
        return True
    return any(
        function in analysis_of(program).reach(other)
        for other in program.declarations
        if other.kind.is_callable and other.clauses and other != function
    )
