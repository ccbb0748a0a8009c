"""Sums of terms with whole coefficients, for index arithmetic and for solving equations."""

from dataclasses import dataclass
from functools import lru_cache

from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Binary, Expression, Literal, LiteralKind, Unary
from lemmabot.tactics.logic.terms import ZERO, contains, negate, number

_MOST_DIGITS = 100
"""A longer number is treated as an unknown. Python refuses to convert the longest."""


@dataclass(frozen=True)
class Sum:
    terms: tuple[tuple[Expression, int], ...] = ()
    constant: int = 0

    def __add__(self, other: "Sum") -> "Sum":
        merged = dict(self.terms)
        for term, factor in other.terms:
            merged[term] = merged.get(term, 0) + factor
        kept = tuple((term, factor) for term, factor in merged.items() if factor)
        return Sum(kept, self.constant + other.constant)

    def __mul__(self, scale: int) -> "Sum":
        scaled = tuple((term, factor * scale) for term, factor in self.terms if scale)
        return Sum(scaled, self.constant * scale)

    def __sub__(self, other: "Sum") -> "Sum":
        return self + other * -1

    def factor_of(self, term: Expression) -> int:
        return dict(self.terms).get(term, 0)

    def expression(self) -> Expression:
        parts = [(_scaled(term, abs(factor)), factor > 0) for term, factor in self.terms]
        if self.constant or not parts:
            parts.append((number(abs(self.constant)), self.constant >= 0))
        first = next((part for part in parts if part[1]), parts[0])
        parts.remove(first)
        total = first[0] if first[1] else Unary("-", first[0])
        for part, positive in parts:
            total = Binary("+" if positive else "-", total, part)
        return total


def _scaled(term: Expression, factor: int) -> Expression:
    return term if factor == 1 else Binary("*", number(factor), term)


@lru_cache(maxsize=20_000)
def linear(expression: Expression) -> Sum:
    match expression:
        case Literal(LiteralKind.INT, text) if len(text) <= _MOST_DIGITS:
            return Sum(constant=int(text.replace("_", ""), 16 if "x" in text else 10))
        case Unary("-", operand):
            return linear(operand) * -1
        case Binary("+", left, right):
            return linear(left) + linear(right)
        case Binary("-", left, right):
            return linear(left) - linear(right)
        case Binary("*", left, right) if not linear(left).terms:
            return linear(right) * linear(left).constant
        case Binary("*", left, right) if not linear(right).terms:
            return linear(left) * linear(right).constant
    return Sum(((expression, 1),))


def tidy(expression: Expression) -> Expression:
    """Collect the like terms of an integer expression."""
    return linear(expression).expression()


def plus(expression: Expression, amount: Expression | int) -> Expression:
    added = Sum(constant=amount) if isinstance(amount, int) else linear(amount)
    return (linear(expression) + added).expression()


def minus(left: Expression, right: Expression) -> Expression:
    return (linear(left) - linear(right)).expression()


def offset(left: Expression, right: Expression) -> int | None:
    """Return `left - right`, when that is a constant."""
    difference = linear(left) - linear(right)
    return None if difference.terms else difference.constant


def constant_value(expression: Expression) -> int | None:
    total = linear(expression)
    return None if total.terms else total.constant


def isolate(
    unknown: Expression, left: Expression, right: Expression
) -> tuple[int, Expression] | None:
    """Turn `left - right` into `factor * unknown - rest`, and give the factor and the rest."""
    difference = linear(left) - linear(right)
    factor = difference.factor_of(unknown)
    rest = Sum(((unknown, factor),)) - difference
    if not factor or any(contains(term, unknown) for term, _ in rest.terms):
        return None
    return factor, rest.expression()


def solution(claim: Expression, term: Expression) -> Expression | None:
    """Return the value that the claim gives to the term, if it is an equation for it."""
    if claim in (term, Unary("!", term)):
        return TRUE if claim == term else FALSE
    if not (isinstance(claim, Binary) and claim.operator in ("==", "<==>")):
        return None
    for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
        if side == term:
            return other
        if side == Unary("!", term):
            return negate(other)
        if isinstance(side, Binary) and side.operator == "*" and term in (side.left, side.right):
            return Binary("/", other, side.right if side.left == term else side.left)
    if (solved := isolate(term, claim.left, claim.right)) is None:
        return None
    factor, rest = solved
    rest = rest if factor > 0 else minus(ZERO, rest)
    return rest if abs(factor) == 1 else Binary("/", rest, number(abs(factor)))
