"""Declarations as text for a prompt or a comment: at column 0, with plain line ends."""

from collections.abc import Container

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import LINE_END, Span
from lemmabot.dafny.source.outline import outline
from lemmabot.text import printable


def excerpt(declaration: Declaration, span: Span | None = None) -> str:
    """Return its text at column 0, line for line as in the file, so that positions carry over."""
    source = declaration.source
    indent = source.indent_at(declaration.span.start)
    lines = LINE_END.split(source.slice(span or declaration.span))
    return printable("\n".join(line.removeprefix(indent).rstrip() for line in lines))


def comment_above(declaration: Declaration) -> str:
    """Return the comments that stand directly above a declaration, on lines of their own."""
    return excerpt(declaration, Span(start_with_comments(declaration), declaration.span.start))


def start_with_comments(declaration: Declaration, but: Container[str] = ()) -> int:
    """Return where the comment lines right above it start. One that is in `but` ends them."""
    source, start = declaration.source, declaration.span.start
    for comment in reversed(outline(source).comments_in(Span(0, start))):
        between = source.text[comment.end : start]
        before = source.text[source.line_span(source.line_of(comment.start)).start : comment.start]
        if (before + between).strip() or len(LINE_END.findall(between)) > 1 or comment.text in but:
            break
        start = comment.start
    return start


def comments_within(declaration: Declaration) -> list[str]:
    if declaration.body is None:
        return []
    comments = outline(declaration.source).comments_in(declaration.body)
    return [excerpt(declaration, comment.span) for comment in comments]
