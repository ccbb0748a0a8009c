"""Read Dafny's types, expressions, clauses, blocks and declarations, as 4.11 and 2.3 write them.

The gate has to know whether a `{` opens a loop's body or a set, which takes the whole grammar.
Each function reads all of its input or raises `ParseError`; none guesses. What is read here may
still be wrong for one version of Dafny, or ill-typed: Dafny has the last word.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token, scan
from lemmabot.dafny.source.outline import Outline
from lemmabot.dafny.syntax.cursor import END, MAX_DEPTH, Item, too_deep
from lemmabot.dafny.syntax.cursor import ParseError as ParseError
from lemmabot.dafny.syntax.declaration_grammar import DeclarationGrammar
from lemmabot.dafny.syntax.expression_grammar import CLAUSE_KEYWORDS
from lemmabot.dafny.syntax.nodes import ClauseNode, Expression, Node, Type
from lemmabot.dafny.syntax.signatures import DeclarationSyntax, ExportSyntax
from lemmabot.dafny.syntax.statements import Block, Definition
from lemmabot.dafny.syntax.walk import AnyNode, children
from lemmabot.memo import cached_on_argument

Text = str | Sequence[Token]
"""Positions in the tree are offsets into the string, or else the tokens' own."""


def parse_type(text: Text) -> Type:
    return _shallow(_read_all(text, DeclarationGrammar.type))


def parse_expression(text: Text) -> Expression:
    """An expression, such as what stands between a function's braces."""
    return _shallow(_read_all(text, DeclarationGrammar.expression))


def parse_block(text: Text) -> Block:
    """Statements, with the braces around them."""
    return _shallow(_read_all(text, DeclarationGrammar.block))


def parse_clauses(text: Text) -> tuple[ClauseNode, ...]:
    """Any number of clauses, each with its keyword."""
    return tuple(map(_shallow, _read_all(text, lambda grammar: grammar.clauses(CLAUSE_KEYWORDS))))


@cached_on_argument
def parse_definition(declaration: Declaration) -> Definition:
    """A callable's clauses and body, read as one text, so the grammar says where they meet."""
    tokens = declaration.tokens_in(Span(declaration.signature.end, declaration.span.end))
    is_function = declaration.kind.is_function
    return _shallow(_read_all(tokens, lambda grammar: grammar.definition(is_function)))


@cached_on_argument
def parse_signature(declaration: Declaration) -> DeclarationSyntax:
    """A declaration without the clauses and body of a callable, which are dearer to read."""
    tokens = declaration.tokens_in(declaration.signature)
    return _shallow(_read_all(tokens, lambda grammar: grammar.signature(declaration)))


def parse_declaration(declaration: Declaration) -> DeclarationSyntax:
    """All of a declaration's own text. Its members are declarations of their own."""
    signature = parse_signature(declaration)
    if not declaration.kind.is_callable:
        return signature
    rest = parse_definition(declaration)
    return replace(signature, clauses=rest.clauses, body=rest.body, by_method=rest.by_method)


def parse_export(declaration: Declaration) -> ExportSyntax:
    return _read_all(declaration.tokens, lambda grammar: grammar.export_set(declaration))


def first_syntax_error(file: Outline) -> ParseError | None:
    """Return the first place where a file cannot be read. It may hide the declarations after it."""
    errors = []
    if stray := file.stray:
        found = stray.text.split()[0][:40]
        errors.append(ParseError(f"expected a declaration, but found `{found}`", stray.start))
    try:
        for declaration in file.declarations:
            parse_declaration(declaration)
    except ParseError as error:
        errors.append(error)
    return min(errors, key=lambda error: error.offset, default=None)


def _read_all(text: Text, rule: Callable[[DeclarationGrammar], Item]) -> Item:
    grammar = DeclarationGrammar(scan(text)[0] if isinstance(text, str) else text)
    result = rule(grammar)
    if grammar.peek() != END:
        grammar.fail("nothing more")
    return result


def _shallow(tree: AnyNode) -> AnyNode:
    """Return the tree, or raise if it is too deep. A long sum makes one as deep as it is long."""
    level: Iterable[Node] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in children(node)]
        if not level:
            return tree
    raise too_deep(max(node.start for node in level))
