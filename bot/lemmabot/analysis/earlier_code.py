"""Find the code that can run before a statement. It decides whether an `assume` there is true."""

from collections.abc import Iterator, Sequence

from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.parser import ParseError, parse_declaration
from lemmabot.dafny.syntax.walk import children, walk


def code_before(program: Program, declaration: Declaration, place: Span) -> list[list[Token]]:
    """Return the statements and guards above a place, and a loop around it, but no proof step."""
    try:
        syntax = parse_declaration(declaration)
    except ParseError:
        return [list(declaration.tokens)]
    body = next((b for b in (syntax.body, syntax.by_method) if b and _holds(b, place)), None)
    if body is None:
        return []
    steps = [
        node.span
        for node in walk(body)
        if not _holds(node, place) and _is_proof_step(program, declaration, node)
    ]
    steps += _messages(declaration, body)
    pieces = (
        [t for t in declaration.tokens_in(span) if not any(step.covers(t.start) for step in steps)]
        for span in _spans_before(body, place)
    )
    return [piece for piece in pieces if piece]


def called_code(program: Program, declaration: Declaration, spans: Sequence[Span]) -> list[Symbol]:
    """Return the methods that some of a declaration's text can run, with all that they use."""
    own = Symbol.of(declaration)
    referents = analysis_of(program).names.resolution(declaration, own).referents
    named = (s for span in spans if (found := referents.get(span.start)) for s in found.symbols)
    methods = [s for s in named if s.kind in ("method", "constructor") and s != own]
    reached = analysis_of(program).dependencies.closure(methods, Edge.PROOF)
    return [s for s in reached if s != own and s.kind is not DeclarationKind.LEMMA]


def without_message(declaration: Declaration, statement: Span) -> Sequence[Token]:
    """Return a statement's tokens, without the message that an `expect` prints."""
    tokens = declaration.tokens_in(statement)
    is_expect = bool(tokens) and tokens[0].text == "expect"  # unreadable text has no tokens
    messages = [*_messages(declaration, syntax_of(declaration))] if is_expect else []
    return [token for token in tokens if not any(each.covers(token.start) for each in messages)]


def _messages(declaration: Declaration, root: nodes.Node) -> Iterator[Span]:
    """Yield the message of each `expect`, from its comma to before its semicolon."""
    for node in walk(root):
        if isinstance(node, statements.Assertion) and node.message:
            rest = declaration.tokens_in(Span(node.condition.end, node.end))
            yield Span(next(t.start for t in rest if t.text == ","), rest[-1].start)


def _spans_before(node: nodes.Node, place: Span) -> Iterator[Span]:
    if isinstance(node, statements.LOOPS):  # all of it has run by the second round
        yield node.span
    elif node.start < place.start:
        for child in sorted(children(node), key=lambda each: each.start):
            if _holds(child, place):
                yield from _spans_before(child, place)
            elif child.end <= place.start:
                yield child.span


def _is_proof_step(program: Program, declaration: Declaration, node: nodes.Node) -> bool:
    match node:
        case statements.Assertion(keyword) | statements.Command(keyword):
            return keyword in ("assert", "reveal", "hide", "print")
        case statements.CallStatement(nodes.Call(callee)):
            names = analysis_of(program).names.resolution(declaration, Symbol.of(declaration))
            found = names.referents.get(declaration.tokens_in(callee.span)[-1].start)
            kinds = {symbol.kind for symbol in found.symbols} if found else set()
            return kinds == {DeclarationKind.LEMMA}
    return isinstance(node, (statements.Calc, nodes.ClauseNode))


def _holds(node: nodes.Node, place: Span) -> bool:
    return node.span.covers(place.start)
