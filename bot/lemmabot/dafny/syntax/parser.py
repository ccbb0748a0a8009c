"""Read Dafny's types, expressions, clauses and blocks, as 4.11 and 2.3 write them.

The gate has to know whether a `{` opens a loop's body or a set, which takes the whole grammar.
Each function reads all of its input or raises `ParseError`; none guesses. What is read here may
still be wrong for one version of Dafny, or ill-typed: Dafny has the last word.
"""

from collections.abc import Callable, Iterable, Sequence

from lemmabot.dafny.lexer import Token, lex, significant
from lemmabot.dafny.syntax.cursor import END, MAX_DEPTH, Item, ParseError, too_deep
from lemmabot.dafny.syntax.expression_grammar import CLAUSE_KEYWORDS
from lemmabot.dafny.syntax.nodes import Clause, Expression, Node, Type
from lemmabot.dafny.syntax.statement_grammar import StatementGrammar
from lemmabot.dafny.syntax.statements import Block
from lemmabot.dafny.syntax.walk import AnyNode, children

__all__ = ["ParseError", "parse_block", "parse_clauses", "parse_expression", "parse_type"]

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


def parse_clauses(text: Text) -> tuple[Clause, ...]:
    """Any number of clauses, each with its keyword."""
    return tuple(map(_shallow, _read_all(text, lambda grammar: grammar.clauses(CLAUSE_KEYWORDS))))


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
    raise too_deep(tree.start)
