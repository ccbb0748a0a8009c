"""Tidy expressions after a substitution, so that they read as a person would write them.

The rules are untyped. They take `x[..]` to be an array's and `x[low..]` a sequence's.
"""

import operator as python
from collections.abc import Mapping, Sequence
from functools import lru_cache

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Cardinality,
    Chain,
    Conditional,
    Display,
    Expression,
    Index,
    Literal,
    LiteralKind,
    Member,
    Node,
    Slice,
    Unary,
)
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts, operands, rewrite
from lemmabot.tactics.logic.decide import entails, possible
from lemmabot.tactics.logic.linear import constant_value, linear, minus, plus, tidy
from lemmabot.tactics.logic.terms import (
    MIRRORED,
    ZERO,
    as_tabulation,
    at,
    conditional,
    conjoin,
    disjoin,
    implies,
    is_formula,
    negate,
    number,
    rechain,
    size,
    transform,
)

COMPARE = {
    "==": python.eq,
    "!=": python.ne,
    "<": python.lt,
    "<=": python.le,
    ">": python.gt,
    ">=": python.ge,
}


@lru_cache(maxsize=20_000)
def simplify(expression: Expression) -> Expression:
    return rewrite(expression, _step)


def instantiate(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    return simplify(substitute(expression, values))


def length_of(sequence: Expression) -> Expression:
    match sequence:
        case Display("seq", items):
            return number(len(items))
        case Literal(LiteralKind.STRING, text) if "\\" not in text and text.isascii():
            return number(len(text) - 2)
        case Slice(collection, low, high):
            whole = Member(collection, "Length") if low is None else length_of(collection)
            return minus(high or whole, low or ZERO)
        case Binary("+", left, right) if _is_sequence(left) or _is_sequence(right):
            return plus(length_of(left), length_of(right))
    table = as_tabulation(sequence)
    return table[0] if table else Cardinality(sequence)


def _is_sequence(expression: Expression) -> bool:
    return isinstance(expression, Slice) or getattr(expression, "kind", "") == "seq"


def _step(node: Node) -> Node:
    match node:
        case Unary("!", operand) if not isinstance(operand, Binary) or operand.operator == "==":
            return negate(operand)
        case Conditional(condition, then, otherwise):
            return conditional(condition, then, otherwise)
        case Binary():
            return _binary(node)
        case Cardinality(operand):
            return length_of(operand)
        case Index(collection, (index,)):
            return _index(collection, index)
        case Slice(Slice(_, None, None), _, None) if node.low is not None:
            return node
        case Slice(Slice(collection, low, high), inner_low, inner_high):
            start = plus(low, inner_low or ZERO) if low else inner_low
            stop = plus(inner_high, low or ZERO) if inner_high else high
            return Slice(collection, start, stop)
        case Member(Display("tuple", items), name) if name.isdigit() and int(name) < len(items):
            return items[int(name)]
    return node


def _index(collection: Expression, index: Expression) -> Expression:
    index = min(index, tidy(index), key=size)
    position = constant_value(index)
    match collection:
        case Slice(whole, low):
            return _index(whole, plus(low, index) if low else index)
        case Display("seq", items) if position is not None and 0 <= position < len(items):
            return items[position]
    if table := as_tabulation(collection):
        return instantiate(table[2], {table[1]: index})
    return at(collection, index)


def _binary(node: Binary) -> Expression:
    left, right = node.left, node.right
    match node.operator:
        case "&&":
            return conjoin([left, right])
        case "||":
            return disjoin([left, right])
        case "==>":
            return implies(left, right)
        case "<==":
            return implies(right, left)
        case "<==>" | "==" | "!=" if {left, right} & {TRUE, FALSE}:
            literal, other = (left, right) if left in (TRUE, FALSE) else (right, left)
            return other if (literal == TRUE) == (node.operator != "!=") else negate(other)
        case "+" | "-" | "*":
            return _arithmetic(node)
        case operator if operator in MIRRORED:
            return _comparison(node)
    return node


def _arithmetic(node: Binary) -> Expression:
    """Collect terms only where a whole number shows that this is integer arithmetic."""
    if node.operator == "+" and Display("seq") in (node.left, node.right):
        return node.left if node.right == Display("seq") else node.right
    parts = (node.left, node.right)
    if any(linear(part).constant or part == ZERO for part in parts):
        return min(node, tidy(node), key=size)
    return node


def _comparison(node: Binary) -> Expression:
    compare = COMPARE[node.operator]
    if node.right == Display("seq") and _is_sequence(node.left) and node.operator in ("==", "!="):
        return _comparison(Binary(node.operator, length_of(node.left), ZERO))
    left, right = constant_value(node.left), constant_value(node.right)
    if left is not None and right is not None:
        return TRUE if compare(left, right) else FALSE
    if node.left == node.right:
        return TRUE if compare(0, 0) else FALSE
    if node.operator == "<=" and right is None and linear(node.right).constant == -1:
        return Binary("<", node.left, plus(node.right, 1))
    if node.operator == "<=" and left is None and linear(node.left).constant == 1:
        return Binary("<", plus(node.left, -1), node.right)
    return node


def decided(known: Sequence[Expression], formula: Expression) -> Expression:
    """Return the formula without the parts that `known` settles."""
    if entails(known, formula):
        return TRUE
    if not possible(known, formula):
        return FALSE
    if len(parts := conjuncts(formula)) > 1:
        kept: list[Expression] = []
        for part in parts:
            kept.append(decided([*known, *kept], part))
        return rechain(conjoin(kept))
    match formula:
        case Binary("||"):
            return disjoin(decided(known, part) for part in operands(formula, "||"))
        case Binary("==>", left, right):
            return implies(decided(known, left), decided([*known, left], right))
        case Unary("!", Binary("&&") | Chain() as operand):
            return negate(decided(known, operand))
    return formula


def specialise(known: Sequence[Expression], expression: Expression) -> Expression:
    """Return the expression without the branches that cannot be taken."""

    def prune(node: Expression) -> Expression | None:
        if isinstance(node, Conditional):
            condition = decided(known, node.condition)
            then = specialise([*known, condition], node.then)
            otherwise = specialise([*known, negate(condition)], node.otherwise)
            return conditional(condition, then, otherwise)
        if is_formula(node) and (settled := decided(known, node)) in (TRUE, FALSE):
            return settled
        return node if hasattr(node, "variables") else None

    return simplify(transform(expression, prune))
