"""Cut a body that someone wrote into lines, so that hints can go between them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import LINE_END, Span
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.walk import children, walk
from lemmabot.tactics.candidate import INDENT, Line

Insertion = tuple[int, Sequence[Line]]
"""An offset, and lines with their whole indentation. With none, the text is only cut there."""


def proof_lines(target: Declaration, insertions: Sequence[Insertion] = ()) -> tuple[Line, ...]:
    """Return a body's lines. A lemma's assertions and calls may go if Dafny objects to them."""
    is_lemma = target.kind is DeclarationKind.LEMMA
    return _lines(target, insertions, _steps(target) if is_lemma else (), ())


def answer_lines(written: Declaration, original: Declaration) -> tuple[Line, ...]:
    """Return a body's lines, with the assertions and invariants that are new in it as guesses."""
    old = set(walk(syntax_of(original)))
    new = [
        Span(node.start, node.end)
        for node in walk(syntax_of(written))
        if getattr(node, "keyword", "") in ("assert", "invariant") and node not in old
        if isinstance(node, nodes.ClauseNode | statements.Assertion)
        if written.body and written.body.covers(node.start)
    ]
    outermost = [s for s in new if not any(o != s and o.covers(s.start) for o in new)]
    return _lines(written, (), (), [_with_comment(written, span) for span in outermost])


def _lines(
    target: Declaration,
    insertions: Sequence[Insertion],
    doubted: Collection[Span],
    guessed: Collection[Span],
) -> tuple[Line, ...]:
    """Return the lines without the target's margin. All but those `guessed` are the person's."""
    assert target.body is not None
    source, body = target.source, target.body
    margin = source.indent_at(target.span.start)
    added: dict[int, list[Line]] = {}
    for offset, lines in insertions:
        added.setdefault(offset, []).extend(lines)
    steps = {s for s in (*doubted, *guessed) if not any(s.start < at < s.end for at in added)}
    found: list[Line] = []
    for start, end in pairwise(sorted({*body, *added, *(at for step in steps for at in step)})):
        found += (line.changed(lambda t: t.removeprefix(margin)) for line in added.get(start, ()))
        texts, gap = _piece(target, Span(start, end))
        plain = [text.removeprefix(margin).rstrip() or " " for text in texts]
        is_step, is_given = Span(start, end) in steps, Span(start, end) not in guessed
        for at, text in enumerate(["\n".join(plain)] if is_step else plain):
            found.append(Line(text, is_step, is_given=is_given, gap=None if at else gap))
    return (Line("{" + found[0].text.partition("{")[2], is_given=True), *found[1:])


def _piece(target: Declaration, span: Span) -> tuple[list[str], str | None]:
    """Return a span's lines; and the blanks before the first, if it continues a line."""
    source = target.source
    first, *rest = LINE_END.split(source.slice(span))
    # A piece that starts or ends at the edge of a line leaves a blank that is not the author's.
    rest = rest[:-1] if rest and not rest[-1].strip() else rest
    if not first.strip():
        return rest, None
    start = span.start + len(first) - len(first.lstrip())
    before = source.text[source.line_span(source.line_of(start)).start : start]
    is_inner = before.rstrip().endswith(("{", "=>")) and first.lstrip()[0] != "}"
    is_last = target.body is not None and start == target.body.end - 1
    indent = source.indent_at(target.span.start if is_last else start) + INDENT * is_inner
    return [indent + first.lstrip(), *rest], before[
        len(before.rstrip()) :
    ] if before.strip() else None


def _steps(target: Declaration) -> list[Span]:
    """Return the assertions, calls and calculations that have their lines to themselves."""
    return [
        span
        for node in _statements(syntax_of(target).body or statements.Block())
        if _fills_its_lines(target, span := _with_comment(target, Span(node.start, node.end)))
    ]


def _statements(node: Node) -> Iterator[Node]:
    if isinstance(node, statements.Assertion | statements.CallStatement | statements.Calc):
        yield node
    elif not isinstance(node, Expression):
        yield from (step for child in children(node) for step in _statements(child))


def _with_comment(target: Declaration, span: Span) -> Span:
    source = target.source
    after = source.text[span.end : source.line_span(source.line_of(span.end)).end].rstrip()
    return Span(span.start, span.end + len(after)) if after.lstrip().startswith("//") else span


def _fills_its_lines(target: Declaration, span: Span) -> bool:
    source = target.source
    first, last = (source.line_span(source.line_of(at)) for at in span)
    return not (source.text[first.start : span.start] + source.text[span.end : last.end]).strip()
