"""Read off what a bound variable ranges over, however the bounds are spelled."""

from collections.abc import Sequence
from dataclasses import dataclass

from lemmabot.dafny.syntax.nodes import Binary, Expression, Name
from lemmabot.tactics.logic.linear import isolate, minus, plus
from lemmabot.tactics.logic.terms import MIRRORED, ORDERINGS, ZERO, mentions, within


@dataclass(frozen=True)
class Range:
    """`low <= variable < high`."""

    variable: str
    low: Expression
    high: Expression

    def holds(self, value: Expression | None = None) -> Expression:
        return within(self.low, value or Name(self.variable), self.high)


def bound_on(name: str, condition: Expression) -> tuple[bool, Expression] | None:
    """Return whether the condition bounds the variable from above, and its half-open bound."""
    if not (isinstance(condition, Binary) and condition.operator in ORDERINGS):
        return None
    solved = isolate(Name(name), condition.left, condition.right)
    if solved is None or abs(solved[0]) != 1:
        return None
    factor, rest = solved
    operator = condition.operator if factor > 0 else MIRRORED[condition.operator]
    limit = rest if factor > 0 else minus(ZERO, rest)
    return operator in ("<", "<="), plus(limit, 1) if operator in ("<=", ">") else limit


def bounds(
    name: str, conditions: Sequence[Expression], *, upper: bool, inner: Sequence[str] = ()
) -> list[Expression]:
    """Return bounds that are free of the `inner` variables: `i < j < n` bounds `i` by `n`."""
    found = []
    for condition in conditions:
        bound = bound_on(name, condition)
        if bound is None or bound[0] != upper:
            continue
        through = [other for other in inner if mentions(bound[1], [other])]
        if not through:
            found.append(bound[1])
        elif len(through) == 1:
            rest = [other for other in inner if other != through[0]]
            found += bounds(through[0], conditions, upper=upper, inner=[*rest, name])
    return found


def nested_ranges(
    names: Sequence[str], conditions: Sequence[Expression]
) -> tuple[list[Range], list[Expression]] | None:
    """Return a range for each variable in terms of those before it, and the other conditions."""
    ranges = []
    used = set()
    for position, name in enumerate(names):
        inner = names[position + 1 :]
        lows = bounds(name, conditions, upper=False, inner=inner)
        highs = bounds(name, conditions, upper=True, inner=inner)
        if not lows or not highs:
            return None
        ranges.append(Range(name, lows[0], highs[0]))
        limits = ((False, lows[0]), (True, highs[0]))
        used |= {condition for condition in conditions if bound_on(name, condition) in limits}
    return ranges, [condition for condition in conditions if condition not in used]


def membership(name: str, conditions: Sequence[Expression]) -> Expression | None:
    """Return the collection of the first `name in collection`."""
    for condition in conditions:
        match condition:
            case Binary("in", Name(member), collection) if member == name:
                if not mentions(collection, [name]):
                    return collection
    return None
