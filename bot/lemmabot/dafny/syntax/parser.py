"""Read Dafny's types, expressions, clauses and blocks, as 4.11 and 2.3 write them.

The gate has to know whether a `{` opens a loop's body or a set, which takes the whole grammar.
Each function reads all of its input or raises `ParseError`; none guesses. What is read here may
still be wrong for one version of Dafny, or ill-typed: Dafny has the last word.
"""

from collections.abc import Callable, Iterable, Sequence

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token, lex, significant
from lemmabot.dafny.syntax.cursor import END, MAX_DEPTH, Item, ParseError, too_deep
from lemmabot.dafny.syntax.expression_grammar import CLAUSE_KEYWORDS
from lemmabot.dafny.syntax.nodes import ClauseNode, Expression, Node, Type
from lemmabot.dafny.syntax.statement_grammar import StatementGrammar
from lemmabot.dafny.syntax.statements import Block, Definition
from lemmabot.dafny.syntax.walk import AnyNode, children

__all__ = [
    "ParseError",
    "parse_block",
    "parse_clauses",
    "parse_definition",
    "parse_expression",
    "parse_type",
]

Text = str | Sequence[Token]
"""Positions in the tree are offsets into the string, or else the tokens' own."""


def parse_type(text: Text) -> Type:
    return _shallow(_read_all(text, StatementGrammar.type))


def parse_expression(text: Text) -> Expression:
    """An expression, such as what stands between a function's braces."""
    return _shallow(_read_all(text, StatementGrammar.expression))


def parse_block(text: Text) -> Block:
    """Statements, with the braces around them."""
    return _shallow(_read_all(text, StatementGrammar.block))


def parse_clauses(text: Text) -> tuple[ClauseNode, ...]:
    """Any number of clauses, each with its keyword."""
    return tuple(map(_shallow, _read_all(text, lambda grammar: grammar.clauses(CLAUSE_KEYWORDS))))


def parse_definition(declaration: Declaration) -> Definition:
    """A callable's clauses and body, read as one text, so the grammar says where they meet."""

    def read(grammar: StatementGrammar) -> Definition:
        clauses = grammar.clauses(CLAUSE_KEYWORDS)
        while grammar.accept("yield"):
            clauses += grammar.clauses(CLAUSE_KEYWORDS)
        if grammar.peek() == END:
            return Definition(clauses)
        if not declaration.kind.is_function:
            return Definition(clauses, grammar.block())
        grammar.expect("{")
        value = grammar.expression()
        grammar.expect("}")
        by_method = grammar.accept("by") and grammar.expect("method")
        return Definition(clauses, value, grammar.block() if by_method else None)

    first = declaration.clauses[0].span if declaration.clauses else declaration.body
    tokens = declaration.tokens_in(Span(first.start, declaration.span.end)) if first else ()
    return _shallow(_read_all(tokens, read))


def _read_all(text: Text, rule: Callable[[StatementGrammar], Item]) -> Item:
    grammar = StatementGrammar(significant(lex(text) if isinstance(text, str) else text))
    result = rule(grammar)
    if grammar.peek() != END:
        grammar.fail("nothing more")
    return result


def _shallow(tree: AnyNode) -> AnyNode:
    """A loop reads `a + b + c + ...`, but the tree is as deep as the sum is long."""
    level: Iterable[Node] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in children(node)]
        if not level:
            return tree
    raise too_deep(max(node.start for node in level))
