"""Read a proof that someone wrote: its lines, what its steps claim, and the cases that it lacks."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import LINE_END, Span
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.walk import children, walk
from lemmabot.tactics.emit.plan import Line
from lemmabot.tactics.emit.render import INDENT
from lemmabot.tactics.hints.hint import Place
from lemmabot.tactics.hints.reader import Reader, Values
from lemmabot.tactics.hints.spelling import unspeakable
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms

Insertion = tuple[int, Sequence[Line]]
"""An offset, and lines with their whole indentation."""


def proof_lines(
    target: Declaration, insertions: Sequence[Insertion] = (), *, is_given: bool = True
) -> tuple[Line, ...]:
    """Return a body's lines without the target's margin, broken where something goes in.

    A lemma's assertions and calls are guesses, which go if Dafny objects.
    """
    assert target.body is not None
    source, body = target.source, target.body
    margin = source.indent_at(target.span.start)
    added: dict[int, list[Line]] = {}
    for offset, lines in insertions:
        added.setdefault(offset, []).extend(lines)
    steps = {s for s in _steps(target) if not any(s.start < at < s.end for at in added)}
    cuts = {
        body.start,
        body.end,
        *(at for at in added if added[at]),
        *(at for s in steps for at in s),
    }
    found: list[Line] = []
    for start, end in pairwise(sorted(cuts)):
        found += (line.without(margin) for line in added.get(start, ()))
        texts = LINE_END.split(source.text[start:end])
        is_brace = source.text[start - 1] == "{" and texts[0].strip() not in ("", "}")
        indent = margin if source.text[start : body.end].strip() == "}" else source.indent_at(start)
        texts[0] = indent + INDENT * is_brace + texts[0].lstrip()
        # A piece that starts or ends at the edge of a line leaves a blank that is not the author's.
        kept = [t for at, t in enumerate(texts) if t.strip() or at not in (0, len(texts) - 1)]
        plain = [text.removeprefix(margin).rstrip() or " " for text in kept]
        if Span(start, end) in steps:
            found.append(Line("\n".join(plain), guess=True, is_given=is_given))
        else:
            found += map(Line, plain)
    return (Line(found[0].text.lstrip()), *found[1:])


def _steps(target: Declaration) -> Iterator[Span]:
    """Yield a lemma's assertions and calls that have their lines to themselves, with comments."""
    body, source = syntax_of(target).body, target.source
    pending: list[Node] = [body] if body and target.kind is DeclarationKind.LEMMA else []
    for node in pending:
        if isinstance(node, statements.Assertion | statements.CallStatement | statements.Calc):
            first, last = (source.line_span(source.line_of(at)) for at in (node.start, node.end))
            after = source.text[node.end : last.end].rstrip()
            if not source.text[first.start : node.start].strip() and after.strip()[:2] in (
                "",
                "//",
            ):
                yield Span(node.start, node.end + len(after))
        elif not isinstance(node, Expression):
            pending += children(node)


def claims_in(words: Vocabulary) -> Iterator[tuple[Expression, Place]]:
    """Yield what the body asserts, and what its calls need, in terms of the parameters."""
    if isinstance(body := syntax_of(words.target).body, statements.Block):
        reader = words.reader(words.place, words.target)
        yield from _claims(words, reader, body, words.itself.values, Place())


def _claims(
    words: Vocabulary, reader: Reader, node: Node, values: Values, place: Place
) -> Iterator[tuple[Expression, Place]]:
    match node:
        case statements.Block(steps):
            assigned = (
                t for s in walk(node) if isinstance(s, statements.Assign) for t in s.targets
            )
            changing = {t.name: unspeakable(t.name) for t in assigned if isinstance(t, nodes.Name)}
            for step in steps:
                yield from _claims(words, reader, step, {**values, **changing}, place)
                values = (
                    reader.declared(step, values)
                    if isinstance(step, statements.Declare)
                    else values
                )
        case statements.Assertion(_, condition):
            yield reader.read(condition, values), place
        case statements.CallStatement(call):
            if applied := words.applied(reader.read(call, values)):
                yield from ((clause, place) for clause in words.clauses(applied, "requires"))
        case statements.If(guard, then, otherwise) if not hasattr(guard, "variables"):
            test = reader.read(guard, values)
            yield from _claims(words, reader, then, values, place.assuming(test))
            if otherwise:
                yield from _claims(
                    words, reader, otherwise, values, place.assuming(terms.negate(test))
                )
        case statements.MatchStatement(subject, cases):
            for test, case, inner in reader.arms(reader.read(subject, values), cases, values):
                yield from _claims(words, reader, case.body, inner, place.assuming(test))
        case statements.Forall(variables, limit, clauses, _):
            bound, inner = reader.bind(variables, values)
            where = place.binding(bound, limit and reader.read(limit, inner))
            yield from ((reader.read(e, inner), where) for c in clauses for e in c.expressions)


def missing_cases(words: Vocabulary) -> Iterator[Insertion]:
    """Yield an empty case for each constructor that a lemma's `match` leaves out."""
    target = words.target
    body = syntax_of(target).body
    referents = words.names.resolution(target, words.place).referents
    for node in walk(body) if body and target.kind is DeclarationKind.LEMMA else ():
        if not (isinstance(node, statements.MatchStatement) and node.cases):
            continue
        patterns = [
            p for case in node.cases for p in getattr(case.pattern, "options", [case.pattern])
        ]
        found = [referents.get(pattern.start) for pattern in patterns]
        if not all(found) or not found[0] or not found[0].only:
            continue
        covered = {each.part for each in found if each}
        last = node.cases[-1]
        margin = target.source.indent_at(last.start)
        for constructor in words.types.signature(found[0].only).constructors:
            if constructor.name not in covered:
                fields = ", ".join("_" for _ in constructor.fields)
                case = f"{margin}case {constructor.name}{fields and f'({fields})'} =>"
                yield last.end, [Line(case)]
