"""Take from an answer's text only what an answer may contribute, or say what else it changed."""

from collections.abc import Sequence

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.excerpts import start_with_comments
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import TokenKind, one_line
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.gate.answer import Answer, Helper, Refusal, refusal_at
from lemmabot.gate.file_diff import FileDiff, compare_excerpt, compare_file
from lemmabot.gate.header_diff import added_attributes, new_decreases
from lemmabot.gate.indentation import dedented
from lemmabot.gate.rules import refusals
from lemmabot.gate.splice import writable

MAX_GROWTH = 200_000
"""Characters by which an answer may be longer than the person's file."""


def read_answer(program: Program, target: Declaration, text: str) -> Answer | tuple[Refusal, ...]:
    """Read text that holds the target and any helpers. It may repeat their surroundings."""
    source = SourceFile.from_text("the answer", writable(text))
    if refused := unreadable(target.source, source):
        return refused
    comparison = compare_excerpt(program, target, source)
    if refused := tuple(refusals(program, comparison)):
        return refused
    version = comparison.targets[target]
    left_out = target.qualified_name.removesuffix(version.qualified_name)
    return _answer(target, version, _helpers(target, comparison, left_out))


def read_file(
    program: Program, targets: Sequence[Declaration], source: SourceFile
) -> dict[Declaration, Answer] | tuple[Refusal, ...]:
    """Read the person's whole file with the targets filled in. The first gets the helpers."""
    comparison = compare_file(targets[0].source, source, targets)
    if refused := tuple(refusals(program, comparison)):
        return refused
    helpers = _helpers(targets[0], comparison, "")
    return {
        target: _answer(target, comparison.targets[target], helpers if target is targets[0] else ())
        for target in targets
    }


def unreadable(before: SourceFile, after: SourceFile) -> tuple[Refusal, ...]:
    """Refuse an answer that is too long, or has text that is no token of Dafny."""
    if len(after.text) > len(before.text) + MAX_GROWTH:
        return (Refusal(f"The answer adds more than the limit of {MAX_GROWTH:,} characters."),)
    try:
        stray = stray_text(after)
    except LemmabotError as error:
        return (Refusal(str(error)),)
    # Where the person's own file has some, it may be the syntax of a later Dafny.
    return (stray,) if stray and not stray_text(before) else ()


def stray_text(source: SourceFile) -> Refusal | None:
    """The first thing that is no token, named so that an invisible character can be found."""
    for token in outline(source).tokens:
        if token.kind is TokenKind.BROKEN:
            if token.text.startswith(("/*", '"', '@"')):
                what = "a comment or string that is never closed"
            else:
                what = f"the character U+{ord(token.text[0]):04X} outside a comment or string"
            return refusal_at(source, token.start, f"Dafny cannot read {what}.")
    return None


def _answer(target: Declaration, version: Declaration, helpers: tuple[Helper, ...]) -> Answer:
    start = version.body.start if version.body else version.span.end
    hints = (one_line(version.tokens_in(a.span)) for a in added_attributes(target, version))
    return Answer(_text(version, start), new_decreases(target, version), helpers, " ".join(hints))


def _helpers(target: Declaration, comparison: FileDiff, left_out: str) -> tuple[Helper, ...]:
    own_comments = {comment.text for comment in outline(target.source).comments}
    home = comparison.targets[target].parent
    return tuple(
        Helper(
            _text(helper, start_with_comments(helper, but=own_comments)),
            None if helper.parent == home else _scope(helper, left_out),
        )
        for helper in comparison.additions
    )


def _scope(helper: Declaration, left_out: str) -> str:
    return (left_out + (helper.parent.qualified_name if helper.parent else "")).rstrip(".")


def _text(declaration: Declaration, start: int) -> str:
    source = declaration.source
    margin = source.indent_at(declaration.span.start)
    return dedented(source.text[start : declaration.span.end], margin)
