"""The usual facts on slices.

Dafny proves two sequences equal when asked, but does not think of asking. So wherever a
function takes apart a concatenation, a slice or an update, the proof has to name the result.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Cardinality,
    Display,
    Expression,
    IndexUpdate,
    Slice,
)
from lemmabot.tactics import recursion
from lemmabot.tactics.context import Context
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.simplify import decided, length_of, simplify
from lemmabot.tactics.logic.terms import EMPTY_SEQUENCE, ONE, ZERO, at, equal, singleton
from lemmabot.tactics.scope import Routine, VisibleNames

Equation = tuple[Expression, Expression, Expression]
"""A condition, and two sequences that are equal under it."""


class End(Enum):
    """Where a function takes an element off."""

    FRONT = auto()
    BACK = auto()

    def element(self, whole: Expression) -> Expression:
        return at(whole, ZERO if self is End.FRONT else plus(length_of(whole), -1))

    def rest(self, whole: Expression) -> Expression:
        if self is End.FRONT:
            return Slice(whole, ONE)
        return Slice(whole, None, plus(length_of(whole), -1))

    def rejoined(self, whole: Expression) -> Expression:
        parts = (singleton("seq", self.element(whole)), self.rest(whole))
        return Binary("+", *(parts if self is End.FRONT else parts[::-1]))


def ends_taken(scope: VisibleNames, function: Routine) -> dict[int, End]:
    """The sequence parameters that a recursive function shortens, by position."""
    if not scope.is_recursive(function):
        return {}
    own = recursion.generic_call(function)
    return {
        position: End.FRONT if argument.low else End.BACK
        for call in recursion.calls_of(scope, function, recursion.unfolded(scope, function, own))
        for position, argument in enumerate(call.arguments)
        if isinstance(argument, Slice) and argument.collection == own.arguments[position]
    }


def is_occupied(sequence: Expression) -> Expression:
    if isinstance(sequence, Slice) and sequence.low:
        return Binary("<", sequence.low, sequence.high or length_of(sequence.collection))
    return simplify(Binary(">", length_of(sequence), ZERO))


def facts_on(context: Context, sequence: Expression, end: End) -> Iterator[Expression]:
    for condition, left, right in _equations(sequence, end):
        if (when := decided(context.known, simplify(condition))) != FALSE and left != right:
            yield terms.implies(when, equal(left, right))


def _equations(whole: Expression, end: End) -> Iterator[Equation]:
    rest = end.rest(whole)
    match whole:
        case Binary("+", left, right):
            near, far = (left, right) if end is End.FRONT else (right, left)
            yield equal(length_of(near), ZERO), whole, far
            is_single = isinstance(near, Display) and len(near.items) == 1
            parts = (end.rest(near), far) if end is End.FRONT else (far, end.rest(near))
            yield is_occupied(near), rest, far if is_single else Binary("+", *parts)
        case Display("seq", (_,)):
            yield TRUE, rest, EMPTY_SEQUENCE
        case Slice(source, low, high):
            yield from _of_slice(source, low, high, end)
        case IndexUpdate(source, index, value):
            edge = ZERO if end is End.FRONT else plus(Cardinality(source), -1)
            moved = plus(index, -1) if end is End.FRONT else index
            yield equal(index, edge), rest, end.rest(source)
            yield Binary("!=", index, edge), rest, IndexUpdate(end.rest(source), moved, value)


def _of_slice(
    source: Expression, low: Expression | None, high: Expression | None, end: End
) -> Iterator[Equation]:
    whole = Slice(source, low, high)
    if whole == end.rest(source) or not (low or high):
        return
    starts_at_0 = equal(low or ZERO, ZERO)
    reaches_end = equal(high, length_of(source)) if high else TRUE
    yield terms.conjoin([starts_at_0, reaches_end]), whole, source
    yield is_occupied(whole), end.rest(whole), simplify(end.rest(whole))
    if end is End.FRONT:
        shifted = Slice(end.rest(source), low and plus(low, -1), high and plus(high, -1))
        if low:
            yield Binary(">", low, ZERO), whole, shifted
        else:
            yield is_occupied(whole), end.rest(whole), shifted
    elif high is None:
        yield is_occupied(whole), end.rest(whole), Slice(end.rest(source), low)


def splits(pool: Sequence[Expression]) -> Iterator[tuple[Expression, Expression]]:
    """A sequence and two slices in the pool that make it up, or a prefix and one more element."""
    slices = [term for term in pool if isinstance(term, Slice)]
    for first in slices:
        source = first.collection
        for second in (each for each in slices if each.collection == source and first.high):
            if second.low == first.high:
                joined = (
                    Slice(source, first.low, second.high) if first.low or second.high else source
                )
                yield joined, Binary("+", first, second)
            elif first.high and (second.low, second.high) == (first.low, plus(first.high, 1)):
                yield second, Binary("+", first, singleton("seq", at(source, first.high)))
