"""What a contract says, with nothing of what it was meant to say.

A BlindContract is made from the tokens that Dafny's parser sees, so no comment can reach it.
Attributes, clause labels, proofs and the declaration's name are taken out. What is left is all of
the meaning, so a claim's ID is made from it too. The names of definitions and parameters stay.
"""

import contextlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lemmabot.analysis.contracts import Contract
from lemmabot.cache import content_key
from lemmabot.dafny.source.declarations import Clause, Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token, one_line, scan
from lemmabot.dafny.syntax.nodes import StatementExpression
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.dafny.syntax.walk import walk
from lemmabot.text import printable

HIDDEN_NAME = "Subject"

_MEANINGFUL_CLAUSES = (
    "requires",
    "reads",
    "modifies",
    "ensures",
    "yield requires",
    "yield ensures",
)
_MEANINGFUL_MODIFIERS = {"static", "twostate", "least", "greatest", "inductive"}


@dataclass(frozen=True)
class BlindContract:
    text: str
    definitions: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        """The same however the text is laid out and wherever the definitions stand."""
        own, *beneath = ([t.text for t in scan(text)[0]] for text in (self.text, *self.definitions))
        return content_key(own, sorted(beneath))

    def claim_key(self, requirement: str) -> str:
        return content_key(unicodedata.normalize("NFC", requirement).split(), self.key)


def blind(contract: Contract) -> BlindContract:
    subject = contract.declaration
    owners = [outer for outer in subject.enclosing() if outer.kind.is_type]
    definitions = [
        _place(definition, subject.name)
        + (
            _callable(Contract(contract.program, definition), subject.name, " ")
            if definition.kind.is_callable
            else _written(definition.header_tokens, subject.name)
        )
        for definition in dict.fromkeys([*owners, *contract.definitions])
    ]
    place = _place(subject, subject.name) if owners else ""
    return BlindContract(
        place + _callable(contract, subject.name, "\n  "),
        tuple(dict.fromkeys(definitions)),
    )


def _place(declaration: Declaration, hidden: str) -> str:
    parent = declaration.parent
    if parent is None:
        return ""
    return f"in {parent.kind} {_written(scan(parent.qualified_name)[0], hidden)}: "


def _callable(contract: Contract, hidden: str, separator: str) -> str:
    declaration = contract.declaration
    is_unnamed = declaration.name == hidden or declaration.kind is DeclarationKind.CONSTRUCTOR
    modifiers = sorted(declaration.modifiers & _MEANINGFUL_MODIFIERS)
    head = " ".join([*modifiers, declaration.kind, HIDDEN_NAME if is_unnamed else declaration.name])
    parts = [head + _written(contract.signature, hidden)]
    parts += [_clause(clause, hidden) for clause in contract.clauses(*_MEANINGFUL_CLAUSES)]
    if declaration.parent and declaration.parent.attribute("autocontracts"):
        parts += _implicit_clauses(declaration)
    if declaration.kind.is_function and declaration.body:
        parts.append(f"{{ {_written(_without_proofs(declaration.body_tokens), hidden)} }}")
    return separator.join(parts)


def _implicit_clauses(member: Declaration) -> list[str]:
    if member.name == "Valid" or not member.kind.is_callable or "static" in member.modifiers:
        return []
    before = [] if member.kind is DeclarationKind.CONSTRUCTOR else ["requires Valid()"]
    return before if member.kind.is_function else [*before, "ensures Valid()"]


def _clause(clause: Clause, hidden: str) -> str:
    return f"{clause.keyword} {_written(_without_proofs(clause.tokens), hidden)}"


def _without_proofs(tokens: Sequence[Token]) -> list[Token]:
    """Drop the assertions, calculations and lemma calls that an expression starts with."""
    proofs: list[Span] = []
    with contextlib.suppress(ParseError):
        proofs = [
            Span(node.statement.start, node.statement.end)
            for node in walk(parse_expression(tokens))
            if isinstance(node, StatementExpression)
        ]
    return [token for token in tokens if not any(proof.covers(token.start) for proof in proofs)]


def _written(tokens: Sequence[Token], hidden: str) -> str:
    renamed = (t._replace(text=HIDDEN_NAME) if t.text == hidden else t for t in tokens)
    return printable(one_line(_without_attributes(list(renamed))))


def _without_attributes(tokens: Sequence[Token]) -> list[Token]:
    kept: list[Token] = []
    at = 0
    while at < len(tokens):
        # `old@label` is not an attribute: nothing parts its @ from the word before.
        is_attached = at > 0 and tokens[at - 1].end == tokens[at].start
        if tokens[at].text == "{:":
            at = _after_group(tokens, at)
        elif tokens[at].text == "@" and not is_attached:
            at += 2
            at = _after_group(tokens, at) if at < len(tokens) and tokens[at].text == "(" else at
        else:
            kept.append(tokens[at])
            at += 1
    return kept


def _after_group(tokens: Sequence[Token], start: int) -> int:
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at].text in ("{:", "{", "(")) - (tokens[at].text in ("}", ")"))
        if depth == 0:
            return at + 1
    return len(tokens)
