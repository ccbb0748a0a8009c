"""Invariants that are read off the states in which a loop was seen on small inputs."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, islice, permutations, product
from math import lcm

from lemmabot.cancellation import checkpoint
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Index, Name, Slice
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.evaluate.traces import Traces
from lemmabot.tactics.invariants.sites import Site
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import Sum, linear, plus
from lemmabot.tactics.logic.terms import ONE, ZERO, equal, mentions, unique
from lemmabot.tactics.plans.context import BOUND_NAMES

_MOST_NUMBERS = 8
_MOST_CALLS = 120
_MOST_TERMS_IN_AN_EQUATION = 5
_LARGEST_FACTOR = 100
_SPARE_STATES = 4
"""With no more states than terms, some equation would fit by chance."""


def equations(site: Site, ensures: Sequence[Expression], traces: Traces) -> Iterator[Expression]:
    """Yield equations among the numbers, their products, and calls of the contract's functions."""
    kind_of, moving = site.context.kind_of, site.moving
    variables = [*(Name(n) for n in site.starts if Name(n) not in moving), *moving]
    numbers = filter(None, (v if kind_of(v) == "int" else site.size_of(v) for v in variables))
    span = _Span(site, traces)
    yield from span.add([ONE, *list(numbers)[-_MOST_NUMBERS:]])
    free = span.terms[1:]
    stated = unique(p for each in ensures for p in terms.ground_terms(each) if _is_call(site, p))[
        :3
    ]
    yield from span.add([call for call in stated if kind_of(call) == "int"])
    calls = unique(call for each in stated for call in _variations(site, each, variables))
    for call in (each for each in calls if site.is_moving(each)):
        if kind_of(call) == "int":
            scaled = (Binary("*", v, call) for v in moving if kind_of(v) == "int")
            yield from islice(filter(None, map(span.equation, (call, *scaled))), 1)
        else:
            alike = (v for v in (*moving, *stated) if kind_of(v) == kind_of(call))
            yield from (equal(each, call) for each in alike if each != call)
    yield from span.add([Binary("*", *pair) for pair in combinations_with_replacement(free, 2)])


def _is_call(site: Site, term: Expression) -> bool:
    return site.context.scope.called(term) is not None


def _variations(site: Site, call: Expression, variables: Sequence[Name]) -> Iterator[Expression]:
    """Yield the call with other arguments of the same types, those with fewest changes first."""
    assert isinstance(call, Call)
    context, counters = site.context, [each.variable for each in site.frontiers[:1]]

    def choices(argument: Expression) -> list[Expression]:
        found = [
            argument,
            *(v for v in variables if context.has_type(v, context.type_of(argument))),
        ]
        if context.kind_of(argument) == "int":
            found += (plus(counter, by) for counter in counters for by in (-1, 1))
        elif context.kind_of(argument) == "seq":
            whole = argument.collection if isinstance(argument, Slice) else argument
            found += (s for c in counters for s in (Slice(whole, None, c), Slice(whole, c)))
        return unique(found)

    rows = islice(product(*map(choices, call.arguments)), 10 * _MOST_CALLS)
    ranked = sorted(rows, key=lambda row: sum(map(_differ, row, call.arguments)))
    return (Call(call.callee, row) for row in ranked[:_MOST_CALLS])


def _differ(one: Expression, other: Expression) -> bool:
    return one != other


class _Span:
    """The sums of some terms, compared by their values in all the states: Gaussian elimination."""

    def __init__(self, site: Site, traces: Traces) -> None:
        self.terms: list[Expression] = []
        """None of them is a sum of the others."""
        self._site, self._traces = site, traces
        self._rows: list[tuple[int, list[Fraction], dict[Expression, Fraction]]] = []

    def add(self, newcomers: Sequence[Expression]) -> Iterator[Expression]:
        """Take in each term, or else yield the equation that makes it a sum of earlier ones."""
        for term in newcomers:
            values, factors = self._reduced(term)
            if any(values):
                self.terms.append(term)
                self._rows.append((next(at for at, v in enumerate(values) if v), values, factors))
            elif found := self._as_equation(values, factors):
                yield found

    def equation(self, term: Expression) -> Expression | None:
        values, factors = self._reduced(term)
        return None if any(values) else self._as_equation(values, factors)

    def _reduced(self, term: Expression) -> tuple[list[Fraction], dict[Expression, Fraction]]:
        checkpoint()
        seen = self._traces.values(term, self._site.loop) or ()
        values = [Fraction(v) for v in seen] if all(type(v) is int for v in seen) else []
        factors = {term: Fraction(1)}
        for pivot, row, made_of in self._rows if values else ():
            if times := values[pivot] / row[pivot]:
                values = [v - times * r for v, r in zip(values, row, strict=True)]
                factors |= {t: factors.get(t, 0) - times * f for t, f in made_of.items()}
        return values, {t: factor for t, factor in factors.items() if factor}

    def _as_equation(
        self, values: Sequence[Fraction], factors: dict[Expression, Fraction]
    ) -> Expression | None:
        scale = lcm(*(factor.denominator for factor in factors.values()))
        whole = {term: int(factor * scale) for term, factor in factors.items()}
        is_plain = max(map(abs, whole.values())) <= _LARGEST_FACTOR
        is_short = 1 < len(whole) <= _MOST_TERMS_IN_AN_EQUATION
        if not (is_plain and is_short and len(values) >= len(self._rows) + _SPARE_STATES):
            return None
        left, right = (
            sum((linear(t) * (sign * f) for t, f in whole.items() if sign * f > 0), Sum())
            for sign in (1, -1)
        )
        return equal(left.expression(), right.expression())


def regions(site: Site) -> Iterator[Expression]:
    """Yield that a test which the loop makes of one element holds of a whole stretch of them."""
    bound = Name(site.context.fresh(*BOUND_NAMES))
    for test, read in islice(_element_tests(site), 4):
        claim = terms.replace_terms(test, {read: terms.at(read.collection, bound)})
        for low, high in _stretches(site, read):
            for side in (claim, terms.negate(claim)):
                yield terms.for_all([bound.name], terms.within(low, bound, high), side)


def _element_tests(site: Site) -> Iterator[tuple[Expression, Index]]:
    for test in unique(part for each in site.tests for part in conjuncts(each)):
        reads = (p for p in terms.ground_terms(test) if isinstance(p, Index) and not p.indices[1:])
        yield from ((test, read) for read in unique(reads) if site.is_moving(read.indices[0]))


def _stretches(site: Site, read: Index) -> list[tuple[Expression, Expression]]:
    kind_of, end = site.context.kind_of, site.size_of(read.collection)
    numbers = [each for each in site.moving if kind_of(each) == "int"][:3]
    found: list[tuple[Expression, Expression | None]] = []
    for number in numbers:
        start, after = site.starts.get(number.name), plus(number, 1)
        found += [
            (start or ZERO, number),
            (number, start or end),
            (after, plus(start, 1) if start else end),
        ]
    found += ((low, plus(high, by)) for low, high in permutations(numbers, 2) for by in (0, 1))
    return unique((low, high) for low, high in found if high)


def unchanged_readings(site: Site) -> Iterator[Expression]:
    """Yield that a variable still holds what it was given from an array that the loop writes."""
    arrays = [name for array in site.written_arrays for name in terms.names_in(array)]
    for name, value in site.starts.items():
        if isinstance(value, Index) and name not in site.changed and mentions(value, arrays):
            yield equal(Name(name), value)
