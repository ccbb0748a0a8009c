"""A small decision procedure: propositional logic over linear inequalities.

It tells which cases of a contract can still arise in a branch, without starting Dafny. All
else is opaque to it, and when it runs out of steps it says that anything is possible.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import cast
from zlib import crc32

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Cardinality,
    Chain,
    Conditional,
    Display,
    Expression,
    Literal,
    LiteralKind,
    Name,
    Quantifier,
    Unary,
)
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import children, conjuncts
from lemmabot.tactics.logic.linear import constant_value, linear
from lemmabot.tactics.logic.terms import (
    CONNECTIVES,
    MIRRORED,
    ZERO,
    conjoin,
    disjoin,
    equal,
    is_formula,
    is_length,
    negate,
)

MAX_BRANCHES = 200
MAX_ROWS = 200
CONSTANT = ""

Row = dict[str, float]
"""Coefficients by term, which stand for `sum <= 0`."""


def entails(known: Sequence[Expression], claim: Expression) -> bool:
    return claim == TRUE or not possible(known, negate(claim))


def possible(known: Sequence[Expression], claim: Expression) -> bool:
    return claim in known or _possible(tuple(known), claim)


@lru_cache(maxsize=20_000)
def _possible(known: tuple[Expression, ...], claim: Expression) -> bool:
    related = set(free_variables(claim))
    for _ in range(2):
        for fact in known:
            if not isinstance(fact, Quantifier) and related & free_variables(fact):
                related |= free_variables(fact)
    relevant = [fact for fact in known if related & free_variables(fact)]
    return _open([*relevant, claim], [], {}, [], count())


def _open(
    formulas: list[Expression],
    choices: list[list[Expression]],
    atoms: dict[Expression, bool],
    rows: list[Row],
    branches: Iterator[int],
) -> bool:
    """Return whether some branch of the tableau stays open."""
    choices, atoms, rows = list(choices), dict(atoms), list(rows)
    while formulas:
        formula = formulas.pop()
        if formula == FALSE:
            return False
        if (options := _cases(formula)) is not None:
            if len(options) == 1:
                formulas += conjuncts(options[0])
            else:
                choices.append(options)
        elif isinstance(formula, Binary) and formula.operator in MIRRORED:
            rows += _rows(formula)
        else:
            negative = isinstance(formula, Unary) or getattr(formula, "operator", "") == "!in"
            atom = negate(formula) if negative else formula
            if atoms.setdefault(atom, negative) != negative:
                return False
    if not _feasible(rows):
        return False
    if not choices or next(branches) > MAX_BRANCHES:
        return True
    return any(_open([option], choices[1:], atoms, rows, branches) for option in choices[0])


def _cases(formula: Expression) -> list[Expression] | None:
    """Return simpler formulas, one of which holds; None for an atom."""
    match formula:
        case Binary("&&") | Chain() if len(conjuncts(formula)) > 1:
            return [formula]
        case Binary("||", left, right):
            return [left, right]
        case Binary("==>", left, right):
            return [negate(left), right]
        case Conditional(condition, then, otherwise):
            return [conjoin([condition, then]), conjoin([negate(condition), otherwise])]
        case Binary("<==>" | "==" | "!=" as operator, left, right) if (
            operator == "<==>" or is_formula(left) or is_formula(right)
        ):
            right = negate(right) if operator == "!=" else right
            return [conjoin([left, right]), conjoin([negate(left), negate(right)])]
        case Binary("==" | "!=" as operator, sequence, Display("seq", ())):
            return [Binary(operator, Cardinality(sequence), ZERO)]
        case Binary("!=", left, right):
            return [Binary("<", left, right), Binary(">", left, right)]
        case Binary("in" | "!in" as operator, item, Display(_, items)):
            listed = disjoin(equal(item, other) for other in items)
            return [listed if operator == "in" else negate(listed)]
        case Unary("!", operand):
            return _negated_cases(operand)
    return None


def _negated_cases(formula: Expression) -> list[Expression] | None:
    match formula:
        case Binary("<==>", left, right):
            return [Binary("<==>", left, negate(right))]
        case Conditional(condition, then, otherwise):
            return [Conditional(condition, negate(then), negate(otherwise))]
    if len(parts := conjuncts(formula)) > 1:
        return [negate(part) for part in parts]
    negated = negate(formula)
    return None if negated == Unary("!", formula) else [negated]


@lru_cache(maxsize=20_000)
def _rows(comparison: Binary) -> list[Row]:
    difference = linear(comparison.left) - linear(comparison.right)
    row: Row = {CONSTANT: difference.constant}
    facts: list[Row] = []
    gap: float = 1  # an int, so that large constants stay exact
    for term, factor in difference.terms:
        if isinstance(term, Literal) and term.kind is not LiteralKind.INT:
            row[CONSTANT] += factor * _value(term)
            gap = 2**-20 if term.kind is LiteralKind.REAL else gap
        else:
            row[show(term)] = factor
            facts += _facts_of(term)
    flipped = {term: -factor for term, factor in row.items()}
    if comparison.operator == "==":
        return [row, flipped, *facts]
    row = row if comparison.operator.startswith("<") else flipped
    if comparison.operator in ("<", ">"):
        row[CONSTANT] += gap
    return [row, *facts]


def _facts_of(term: Expression) -> list[Row]:
    """Return what is always true of a length, or of a quotient or remainder by a constant."""
    match term:
        case Binary("/" | "%", dividend, divisor) if (by := constant_value(divisor) or 0) > 0:
            quotient, remainder = (show(Binary(operator, dividend, divisor)) for operator in "/%")
            whole = linear(dividend)
            row: Row = {show(part): -factor for part, factor in whole.terms}
            row |= {quotient: by, remainder: 1, CONSTANT: -whole.constant}
            flipped = {part: -factor for part, factor in row.items()}
            return [row, flipped, {remainder: -1}, {remainder: 1, CONSTANT: 1 - by}]
    is_remainder = isinstance(term, Binary) and term.operator == "%"
    return [{show(term): -1}] if is_length(term) or is_remainder else []


def _value(literal: Literal) -> float:
    """Return a literal's value. Other kinds get a number each, which tells them apart."""
    if literal.kind is LiteralKind.REAL:
        return float(literal.text.replace("_", ""))
    if literal.kind is LiteralKind.CHAR and len(literal.text) == len("'a'"):
        return ord(literal.text[1])
    return crc32(literal.text.encode())


def _feasible(rows: list[Row]) -> bool:
    """Return whether the inequalities have a solution, by Fourier-Motzkin elimination."""
    rows = list({tuple(sorted(row.items())): row for row in rows}.values())
    for term in sorted({term for row in rows for term in row} - {CONSTANT}):
        upper = [row for row in rows if row.get(term, 0) > 0]
        lower = [row for row in rows if row.get(term, 0) < 0]
        rows = [row for row in rows if not row.get(term)]
        if len(upper) * len(lower) > MAX_ROWS:
            continue
        rows += [
            {
                key: above.get(key, 0) * -below[term] + below.get(key, 0) * above[term]
                for key in above.keys() | below.keys()
            }
            for above in upper
            for below in lower
        ]
    return all(row.get(CONSTANT, 0) <= 0 for row in rows)


def surely_possible(known: Sequence[Expression], claim: Expression) -> bool:
    """Return whether the claim can hold, with nothing opaque that could say otherwise."""
    return all(map(_is_transparent, (*known, claim))) and possible(known, claim)


def _is_transparent(formula: Expression) -> bool:
    match formula:
        case Binary("*", left, right) if linear(left).terms and linear(right).terms:
            return False
        case Binary(operator) if operator not in (*MIRRORED, *CONNECTIVES, "+", "-", "*"):
            return False
        case Binary() | Unary() | Chain() | Conditional():
            return all(_is_transparent(cast(Expression, part)) for part in children(formula))
    return isinstance(formula, Name | Literal) or is_length(formula)
