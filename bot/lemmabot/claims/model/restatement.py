"""Put a contract that a model proposed in place of a declaration's own, if it is only a contract.

Each part is parsed alone and printed from its tree, so a reply cannot close the lemma, add a
declaration, or bring in an attribute or an assumption.
"""

from collections.abc import Sequence

from lemmabot.claims.model.batch import ModelAnswer
from lemmabot.dafny.project.scratch import spell_parameters
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import one_line, scan
from lemmabot.dafny.source.outline import outline
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import AnyNode, walk


class Restatement(ModelAnswer):
    parameters: str
    requires: list[str]
    ensures: list[str]

    def is_complete(self) -> bool:
        return bool(self.ensures)


def restate(lemma: Declaration, proposal: Restatement) -> SourceFile:
    """Return the file with the new contract. Raises ParseError if it is more than a contract."""
    if lemma.kind is DeclarationKind.METHOD:
        return _strengthened(lemma, proposal)
    parameters = _parameters(proposal.parameters)
    same_parameters = parameters == _parameters(spell_parameters(lemma.parameters))
    old = Span(lemma.signature.end, lemma.header.end)
    lines = [comment.text for comment in outline(lemma.source).comments_in(old)]
    lines += [f"requires {show(_plain(parse_expression(text)))}" for text in proposal.requires]
    lines += [f"ensures {show(_plain(parse_expression(text)))}" for text in proposal.ensures]
    lines += [clause.text for clause in lemma.clauses_named("decreases") if same_parameters]

    source = lemma.source
    starts_line = source.line_of(old.start) > source.line_of(_parentheses(lemma).end)
    indent = source.indent_at(old.start) if starts_line else source.indent_at(old.start) + "  "
    separator = source.newline + indent
    if not starts_line:
        old = Span(len(source.text[: old.start].rstrip(" \t")), old.end)
    restated = source.replace(old, ("" if starts_line else separator) + separator.join(lines))
    if same_parameters:
        return restated
    return restated.replace(_parentheses(lemma), f"({', '.join(parameters)})")


def _strengthened(method: Declaration, proposal: Restatement) -> SourceFile:
    """Add the new postconditions. A method has callers, so all else stays."""
    source, known = method.source, [parse_expression(clause.tokens) for clause in method.ensures]
    proposed = dict.fromkeys(_plain(parse_expression(text)) for text in proposal.ensures)
    last = method.ensures[-1].span if method.ensures else method.header
    starts_line = source.line_of(last.start) > method.line
    separator = source.newline + source.indent_at(last.start) + ("" if starts_line else "  ")
    added = (f"{separator}ensures {show(clause)}" for clause in proposed if clause not in known)
    return source.replace(Span(last.end, last.end), "".join(added))


def _parameters(text: str) -> Sequence[str]:
    """Parse a list of parameters, as the head of a lambda."""
    head = _plain(parse_expression(f"({one_line(scan(text)[0])}) => true"))
    if not isinstance(head, nodes.Lambda) or head.body != nodes.TRUE or head.clauses:
        raise ParseError("this is not a list of parameters", 0)
    return [show(variable) for variable in head.variables]


def _plain(tree: AnyNode) -> AnyNode:
    if any(isinstance(part, nodes.AttributeNode | nodes.Statement) for part in walk(tree)):
        raise ParseError("a contract has no attributes or statements", 0)
    return tree


def _parentheses(lemma: Declaration) -> Span:
    """Find the parameter list, from its end: type parameters may hold parentheses too."""
    end = lemma.signature.end
    tokens = lemma.tokens_in(Span(lemma.name_span.end, end))
    depth = 0
    for token in reversed(tokens):
        depth += (token.text == ")") - (token.text == "(")
        if depth == 0:
            return Span(token.start, tokens[-1].end)
    raise ParseError("the lemma has no parameter list", end)
