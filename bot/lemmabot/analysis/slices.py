"""Find the code that decides what a statement in a body says."""

from collections.abc import Iterator

from lemmabot.analysis.names import names
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.parser import parse_declaration
from lemmabot.dafny.syntax.walk import walk

_LOOPS = (statements.While, statements.WhileCase, statements.For)
_HEAP = -(2**31)


def deciding_code(program: Program, declaration: Declaration, place: Span) -> list[Span]:
    """Return the assignments that the variables at a place come from, and the guards above them."""
    found = names(program).resolution(declaration, Symbol.of(declaration))
    if not found.is_readable:
        return [declaration.span]
    parts = list(walk(parse_declaration(declaration)))

    def variables(span: Span) -> set[int]:
        tokens = declaration.tokens_in(span)
        used = (
            s
            for t in tokens
            if t.start in found.referents
            for s in found.referents[t.start].symbols
        )
        is_stateful = any(
            s.declaration.kind in (DeclarationKind.FIELD, DeclarationKind.METHOD)
            or s.declaration.clauses_named("reads")
            for s in used
        ) or any(token.text == "[" for token in tokens)
        local = {found.locals[token.start] for token in tokens if token.start in found.locals}
        return local | {_HEAP} if is_stateful else local

    loops = (p for p in parts if isinstance(p, _LOOPS) and _span(p).covers(place.start))
    horizon = max((loop.end for loop in loops), default=place.start)
    writes = [
        (statement, variables(target))
        for part in parts
        for statement, target in _writes(part)
        if statement.start < horizon
    ]
    guards = [pair for part in parts for pair in _guards(part)]
    spans = [place]
    for span in spans:
        read = variables(span)
        fresh = [statement for statement, written in writes if written & read]
        fresh += (guard for whole, guard in guards if whole.covers(span.start))
        spans += [each for each in dict.fromkeys(fresh) if each not in spans]
    return sorted(spans[1:])


def _span(node: nodes.Node) -> Span:
    return Span(node.start, node.end)


def _writes(node: nodes.Node) -> Iterator[tuple[Span, Span]]:
    """Yield what assigns, with the text that says what it assigns to."""
    match node:
        case statements.Assign(targets) if targets:
            yield _span(node), Span(targets[0].start, targets[-1].end)
        case statements.Declare(patterns, _, values) | nodes.Let(patterns, _, values) if values:
            end = patterns[-1].end if patterns else node.start
            yield Span(node.start, values[-1].end), Span(node.start, end)
        case statements.CallStatement(nodes.Call(callee)):
            yield _span(node), _span(callee)


def _guards(node: nodes.Node) -> Iterator[tuple[Span, Span]]:
    """Yield what branches, with the text that chooses the branch."""
    match node:
        case statements.If(head) | statements.While(head) | statements.GuardedCase(head):
            yield _span(node), _span(head)
        case nodes.Conditional(head) | nodes.Match(head) | statements.MatchStatement(head):
            yield _span(node), _span(head)
        case nodes.MatchCase(pattern) | statements.StatementCase(pattern):
            yield _span(node), _span(pattern)
        case statements.For(variable, _, _, limit):
            yield _span(node), Span(variable.start, limit.end)
