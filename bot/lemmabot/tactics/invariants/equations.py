"""Guess equations between a loop's variables and the calls in the contract."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, islice, product
from math import lcm
from operator import ne

from lemmabot.analysis.types import syntax_of
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Cardinality, Expression, Name, Slice
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.tactics.invariants.postconditions import exchanges
from lemmabot.tactics.invariants.sites import LoopSite
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import Sum, linear, plus
from lemmabot.tactics.logic.terms import ONE, equal, ground_terms, unique
from lemmabot.tactics.plans import recursion
from lemmabot.tactics.plans.context import BOUND_NAMES

_MOST_NUMBERS = 8
_MOST_CALLS = 120
_MOST_TERMS_IN_AN_EQUATION = 5
_LARGEST_FACTOR = 100
_SPARE_STATES = 4
"""With no more states than terms, some equation would fit by chance."""


def partial_results(site: LoopSite) -> Iterator[Expression]:
    """Yield that a variable holds a call on what is done, or all but a call on the rest."""
    context = site.context
    cells = (t for t in site.targets if isinstance(t, nodes.Index) and not site.is_moving(t))
    moving = unique([*site.moving, *cells])
    goals = (site.ensures, site.unfolded_ensures, site.current_ensures)
    for call in unique(call for each in goals for call in _calls(site, each)):
        kind = context.kind_of(call)
        totals = [each for each in moving if context.kind_of(each) == kind]
        starts = ((terms.ZERO, plus(f.variable, by)) for f in site.frontiers[:1] for by in (0, 1))
        pairs = (*exchanges(site, call), *starts)
        partial = [terms.replace_terms(call, {old: new}) for old, new in pairs]
        copies: dict[Expression, Expression] = {
            start: Name(name)
            for name in site.changed
            if (start := site.starts[name])
            if free_variables(start)
        }
        for part in unique([terms.replace_terms(call, copies), *partial]):
            yield from [equal(part, call)] if part != call else ()
            for total in (each for each in totals if not terms.contains(part, each)):
                yield equal(total, part)
                for operator in {"int": "+*", "seq": "+", "set": "+", "real": "+*"}.get(kind, ""):
                    yield equal(Binary(operator, total, part), call)
                yield from [equal(Binary("+", part, total), call)] if kind == "seq" else ()


def tables(site: LoopSite) -> Iterator[Expression]:
    """Yield that the cells behind the counter hold a function of the contract at their index."""
    context, bound = site.context, Name(site.context.fresh(*BOUND_NAMES))
    rows = [each for each in (*site.written_arrays, *site.moving) if site.size_of(each)]
    calls = (each for each in _calls(site, site.ensures) if isinstance(each, Call))
    for call, row, frontier in product(calls, rows, site.frontiers[:1]):
        for number in (each for each in call.arguments if context.kind_of(each) == "int"):
            entry = equal(terms.at(row, bound), terms.replace_terms(call, {number: bound}))
            for end in (plus(frontier.variable, 1), frontier.variable):
                yield terms.for_all([bound.name], terms.within(terms.ZERO, bound, end), entry)


def _calls(site: LoopSite, formulas: Sequence[Expression]) -> list[Expression]:
    """Return the first few calls in the formulas, and the terms that count something."""
    parts = (term for each in formulas for term in ground_terms(each))
    return unique(t for t in parts if site.context.scope.called(t) or _is_count(t))[:3]


def _is_count(term: Expression) -> bool:
    if isinstance(term, nodes.Index):
        return isinstance(term.collection, nodes.Builtin) and term.collection.name == "multiset"
    return isinstance(term, Cardinality) and isinstance(term.operand, nodes.SetComprehension | Call)


def fitted(site: LoopSite) -> Iterator[Expression]:
    """Yield equations among the numbers, their products, and calls of the contract's functions."""
    kind_of, moving = site.context.kind_of, site.moving
    variables = [*(Name(n) for n in site.starts if Name(n) not in moving), *moving]
    numbers = filter(None, (v if kind_of(v) == "int" else site.size_of(v) for v in variables))
    span = _Span(site)
    yield from span.add([ONE, *list(numbers)[-_MOST_NUMBERS:]])
    free = span.terms[1:]
    stated = [each for each in _calls(site, site.ensures) if isinstance(each, Call)]
    yield from span.add([call for call in stated if kind_of(call) == "int"])
    models = unique([*stated, *(inner for call in stated for inner in _helpers_of(site, call))])
    calls = unique(call for each in models for call in _variations(site, each, variables))
    for call in (each for each in calls if site.is_moving(each)):
        if kind_of(call) == "int":
            scaled = (Binary("*", v, call) for v in moving if kind_of(v) == "int")
            fits = list(islice(filter(None, map(span.equation, (call, *scaled))), 1))
        else:
            fits = [equal(v, call) for v in (*moving, *stated) if kind_of(v) == kind_of(call)]
        # An equation in the call's own names is about the function, and not about the loop.
        yield from (each for each in fits if free_variables(each) != free_variables(call))
    # Products slow the solver down, so they are for methods that already have some.
    texts = (syntax_of(site.context.scope.target), *site.unfolded_ensures)
    if any(terms.is_nonlinear(part) for text in texts for part in terms.subexpressions(text)):
        yield from span.add([Binary("*", *pair) for pair in combinations_with_replacement(free, 2)])


def _helpers_of(site: LoopSite, call: Call) -> list[Call]:
    """Return a call of each other recursive function that its definition calls."""
    scope = site.context.scope
    if not ((function := scope.called(call)) and function.body):
        return []
    parts = ground_terms(recursion.unfolded(scope, function, call))
    calls = {scope.called(part): part for part in parts if isinstance(part, Call)}
    return [each for f, each in calls.items() if f and f is not function and f.is_recursive]


def _variations(site: LoopSite, call: Call, variables: Sequence[Name]) -> Iterator[Expression]:
    """Yield the call with other arguments of the same types, those with fewest changes first."""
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
    ranked = sorted(rows, key=lambda row: sum(map(ne, row, call.arguments)))
    return (Call(call.callee, row) for row in ranked[:_MOST_CALLS])


class _Span:
    """The sums of some terms, compared by their values in all the states: Gaussian elimination."""

    def __init__(self, site: LoopSite) -> None:
        self.terms: list[Expression] = []
        """None of them is a sum of the others."""
        self._site = site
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
        seen = self._site.method.traces.values(term, self._site.loop) or ()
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
