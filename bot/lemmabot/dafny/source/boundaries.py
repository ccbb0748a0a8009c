"""Tell where a declaration starts, and which brace after its clauses opens its body.

No expression is parsed, so that syntax from a later Dafny does not hide a declaration.
"""

from lemmabot.dafny.source.declarations import Clause, DeclarationKind
from lemmabot.dafny.source.lexer import TokenKind
from lemmabot.dafny.source.token_cursor import TokenCursor

KEYWORDS = {kind.value: kind for kind in DeclarationKind} | {
    "codatatype": DeclarationKind.DATATYPE,
    "colemma": DeclarationKind.LEMMA,
    "comethod": DeclarationKind.LEMMA,
    "copredicate": DeclarationKind.PREDICATE,
}
MODIFIERS = frozenset(
    (
        *("abstract", "ghost", "static", "opaque", "protected", "replaceable"),
        *("twostate", "least", "greatest", "inductive"),
    )
)
_CLAUSE_KEYWORDS = frozenset(("requires", "ensures", "modifies", "reads", "decreases"))
_CLAUSE_PREFIXES = frozenset(("free", "yield"))
_STATEMENTS_IN_EXPRESSIONS = frozenset(("var", "assert", "assume", "expect", "reveal"))
_WORDS_BEFORE_AN_OPERAND = _CLAUSE_KEYWORDS | {
    *("in", "if", "then", "else", "match", "multiset", "iset", "calc", "by"),
    *("assert", "assume", "expect"),
}
_MAX_MODIFIERS = 8


def starts_declaration(cursor: TokenCursor, at: int) -> bool:
    if at > 0 and cursor.text(at - 1) in (".", "`"):
        return False
    if cursor.text(at) == "@":
        return True
    first = at
    while cursor.text(at) in MODIFIERS and at - first < _MAX_MODIFIERS:
        at += 1
    if at > first and not _modifies(cursor.text(first), cursor.text(at)):
        return False
    if cursor.text(at) == "var":
        return _declares_fields(cursor, at + 1)
    return cursor.text(at) in KEYWORDS or cursor.text(at) == "include"


def end_of_declaration(cursor: TokenCursor, at: int, limit: int) -> int:
    while at < limit and not starts_declaration(cursor, at):
        at = cursor.step(at)
    return min(at, limit)


def read_clauses(cursor: TokenCursor, at: int, limit: int) -> tuple[list[Clause], int]:
    """The clauses from `at` on, and where they end: at the body, or at what follows."""
    clauses: list[Clause] = []
    while at < limit and _starts_clause(cursor, at):
        start = at
        while cursor.text(at) in _CLAUSE_PREFIXES:
            at += 1
        keyword = cursor.written(start, at + 1)
        attributes, first = cursor.attributes(at + 1)
        if cursor.text(first + 1) == ":" and cursor.text(first) not in ("forall", "exists"):
            first += 2  # a label
        at = _end_of_expression(cursor, first, limit)
        last = at - (cursor.text(at - 1) == ";")
        expression = tuple(cursor.tokens[first:last])
        clauses.append(Clause(keyword, cursor.span(start, at), expression, tuple(attributes)))
    return clauses, at


def _modifies(modifier: str, keyword: str) -> bool:
    """Return whether the word is a modifier. `least` is a name too, as in `r == least`."""
    return modifier not in ("least", "greatest") or keyword in ("lemma", "predicate")


def _declares_fields(cursor: TokenCursor, at: int) -> bool:
    """Return whether a `var` has a type and no value. Any other is a let expression."""
    at = cursor.attributes(at)[1]
    while cursor.is_member_name(at) and cursor.text(at + 1) == ":":
        at = cursor.after_type(at + 2)
        if cursor.text(at) != ",":
            return cursor.text(at) not in (":=", ":|", ":-", "{:")
        at += 1
    return False


def _starts_clause(cursor: TokenCursor, at: int) -> bool:
    if cursor.text(at - 1) == ".":
        return False  # f.requires(x)
    if (cursor.text(at), cursor.text(at + 1)) == ("decreases", "to") and _is_operand(
        cursor, at + 2
    ):
        return False  # `a decreases to b` is an expression
    if cursor.text(at) in _CLAUSE_PREFIXES:
        return cursor.text(at + 1) in _CLAUSE_KEYWORDS | _CLAUSE_PREFIXES
    return cursor.text(at) in _CLAUSE_KEYWORDS


def _is_operand(cursor: TokenCursor, at: int) -> bool:
    is_word = cursor.text(at)[:1].isalnum() and cursor.text(at) not in _CLAUSE_KEYWORDS
    return is_word and not starts_declaration(cursor, at)


def _end_of_expression(cursor: TokenCursor, at: int, limit: int) -> int:
    matches = 0  # each waits for its first `case`, or for braces
    statements = 0  # each waits for its semicolon, or for `by`
    after_operand = False
    while at < limit:
        text, following = cursor.text(at), cursor.step(at)
        if _ends_clause(cursor, at, after_operand):
            break
        if cursor.opens_attribute(at):
            pass
        elif text == "{":
            if matches and (after_operand or cursor.text(at + 1) == "case"):
                matches -= 1
            elif after_operand or _follows_closing_bar(cursor, at, limit):
                break
            after_operand = cursor.text(at - 1) not in ("by", "calc")
        elif text in ("as", "is"):
            following, after_operand = cursor.after_type(following), True
        elif text in (";", "by"):
            after_operand = text == ";" and not statements
            statements = max(statements - 1, 0)
        else:
            matches = max(matches + (text == "match") - (text == "case"), 0)
            statements += text in _STATEMENTS_IN_EXPRESSIONS
            after_operand = _ends_operand(cursor, at, after_operand)
        at = following
    return min(at, limit)


def _ends_clause(cursor: TokenCursor, at: int, after_operand: bool) -> bool:
    wants_operand = not after_operand and cursor.text(at - 1) != "|"
    if wants_operand and cursor.text(at) in ("least", "greatest"):
        return False
    return _starts_clause(cursor, at) or starts_declaration(cursor, at)


def _ends_operand(cursor: TokenCursor, at: int, after_operand: bool) -> bool:
    text = cursor.text(at)
    if text == "*":
        return cursor.text(at - 1) in (",", "}", *_CLAUSE_KEYWORDS) and not after_operand
    if cursor.tokens[at].kind is TokenKind.SYMBOL:
        return text in ("(", "[", "...")
    return text not in _WORDS_BEFORE_AN_OPERAND or cursor.text(at - 1) == "."


def _follows_closing_bar(cursor: TokenCursor, at: int, limit: int) -> bool:
    """Return whether braces after a `|` are the body: they are a set only if more follows."""
    after = cursor.step(at)
    return cursor.text(at - 1) == "|" and (
        after >= limit or cursor.text(after) == "by" or starts_declaration(cursor, after)
    )
