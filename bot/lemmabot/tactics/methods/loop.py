"""The one loop schema: a range to run through, a state, a step and perhaps an early exit.

An invariant is the goal for the part that has been visited, which is a quantifier cut at the index.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.types import INT
from lemmabot.dafny.syntax.nodes import FALSE, Binary, Expression, Member, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import Range, membership, nested_ranges
from lemmabot.tactics.logic.simplify import decided, instantiate, length_of, simplify
from lemmabot.tactics.logic.terms import ZERO, conjoin, equal, for_all
from lemmabot.tactics.plans.context import BOUND_NAMES, INDEX_NAMES, Context
from lemmabot.tactics.plans.plan import Declare, Loop, Pick, Steps, advance, assign, invariant

Values = Mapping[str, Expression]
Visited = Callable[[Expression, Expression], list[Expression]]
"""Given a condition and a claim: the formulas which say that it holds of all visited so far."""


@dataclass(frozen=True)
class Traversal:
    """What a loop runs through. Every loop that a tactic writes is made by `loop`."""

    start: Steps
    goes_on: Expression
    limits: tuple[Expression, ...]
    advance: Steps
    measure: tuple[Expression, ...] = ()
    """Empty where Dafny's own guess will do."""

    def loop(self, state: Iterable[Line], step: Steps = (), until: Expression = FALSE) -> Steps:
        """Write the loop. `state` are the clauses that say what holds of the visited part."""
        measure = [Line(f"decreases {', '.join(map(show, self.measure))}")] if self.measure else []
        clauses = (*map(invariant, self.limits), *state, *measure)
        guard = conjoin([self.goes_on, terms.negate(until)])
        return *self.start, Loop(guard, clauses, (*step, *self.advance))


def counting(
    index: Name, first: Expression, goes_on: Expression, limits: Expression, by: int
) -> Traversal:
    return Traversal(
        (Declare(index.name, INT, first),), goes_on, (limits,), (advance(index.name, by),)
    )


def upwards(context: Context, index: Name, low: Expression, high: Expression) -> Traversal:
    """Visit `low <= index < high`, which may be empty from the start."""
    limits = terms.between(low, index, high)
    if not context.entails(Binary("<=", low, high)):
        limits = Binary("||", limits, equal(index, low))
    return counting(index, low, Binary("<", index, high), limits, 1)


def downwards(context: Context, index: Name, low: Expression, high: Expression) -> Traversal:
    top, limits = plus(high, -1), terms.within(plus(low, -1), index, high)
    if not context.entails(Binary("<=", low, high)):
        limits = Binary("<=", index, top)
    return counting(index, top, Binary(">=", index, low), limits, -1)


@dataclass(frozen=True)
class Domain:
    """What a quantifier ranges over: indices, pairs of them, or the members of a set."""

    ranges: tuple[Range, ...]
    pool: tuple[str, Expression] | None
    """Instead of ranges: a variable, and the set that it ranges over."""
    renaming: tuple[tuple[str, Expression], ...]
    """The quantifier's own variables, in terms of the domain's."""
    filter: Expression

    @property
    def variables(self) -> list[str]:
        return [self.pool[0]] if self.pool else [each.variable for each in self.ranges]

    def adopt(self, expression: Expression) -> Expression:
        return instantiate(expression, dict(self.renaming))

    def holds(self, values: Values) -> Expression:
        parts = [each.holds() for each in self.ranges]
        if self.pool:
            parts = [Binary("in", Name(self.pool[0]), self.pool[1])]
        return substitute(conjoin(parts), values)


def domain_of(
    context: Context, names: Sequence[str], conditions: Sequence[Expression]
) -> Domain | None:
    """Return what the conditions make the variables range over, if a loop can visit it."""
    renaming: dict[str, Expression] = {}
    bound: list[str] = []
    limits: list[Expression] = []
    for name in names:
        bound.append(context.fresh(*BOUND_NAMES))
        collection = membership(name, conditions)
        kind = context.kind_of(collection) if collection else ""
        if collection and kind in ("set", "map") and len(names) == 1:
            return _pool(context, name, collection, conditions)
        renaming[name] = Name(bound[-1])
        if collection and kind == "seq" and not nested_ranges([name], conditions):
            conditions = [c for c in conditions if c != Binary("in", Name(name), collection)]
            collection = substitute(collection, renaming)
            limits += conjuncts(terms.within(ZERO, Name(bound[-1]), length_of(collection)))
            renaming[name] = simplify(terms.at(collection, Name(bound[-1])))
        context = context.declare(bound[-1])
    found = nested_ranges(bound, [*limits, *(instantiate(c, renaming) for c in conditions)])
    if not found or not names:
        return None
    inside = context.assume(*(each.holds() for each in found[0]))
    chosen = decided(inside.known, conjoin(found[1]))
    return Domain(tuple(found[0]), None, tuple(renaming.items()), chosen)


def _pool(
    context: Context, name: str, collection: Expression, conditions: Sequence[Expression]
) -> Domain:
    member = context.fresh("x", "y", "z")
    rest = [c for c in conditions if c != Binary("in", Name(name), collection)]
    is_map = context.kind_of(collection) == "map"
    pool = Member(collection, "Keys") if is_map else collection
    chosen = substitute(conjoin(rest), {name: Name(member)})
    return Domain((), (member, pool), ((name, Name(member)),), chosen)


def sweep(
    context: Context,
    domain: Domain,
    body: Callable[[Values], Steps],
    clauses: Callable[[Visited, Values], Iterable[Line]],
) -> Steps:
    """Visit the domain. The callbacks get the current value of each of its variables."""
    if domain.pool:
        return _drain(context, *domain.pool, body, clauses)
    return _nest(context, domain.ranges, {}, body, clauses)


def _nest(
    context: Context,
    ranges: Sequence[Range],
    outer: Values,
    body: Callable[[Values], Steps],
    clauses: Callable[[Visited, Values], Iterable[Line]],
) -> Steps:
    if len(outer) == len(ranges):
        return body(outer)
    index = context.fresh(*INDEX_NAMES)
    own = ranges[len(outer)]
    low, high = instantiate(own.low, outer), instantiate(own.high, outer)
    values = {**outer, own.variable: Name(index)}

    def visited(condition: Expression, claim: Expression) -> list[Expression]:
        regions = []
        for level, variable in enumerate(values):
            limits = [replace(ranges[level], high=values[variable]), *ranges[level + 1 :]]
            inside = conjoin([*(limit.holds() for limit in limits), condition])
            region = for_all([limit.variable for limit in limits], inside, claim)
            regions.append(instantiate(region, dict(list(values.items())[:level])))
        return regions

    inner = context.declare(index).assume(terms.within(low, Name(index), high))
    steps = _nest(inner, ranges, values, body, clauses)
    return upwards(context, Name(index), low, high).loop(clauses(visited, values), steps)


def _drain(
    context: Context,
    variable: str,
    pool: Expression,
    body: Callable[[Values], Steps],
    clauses: Callable[[Visited, Values], Iterable[Line]],
) -> Steps:
    rest, member = Name(context.fresh("remaining")), Name(context.fresh("item", "member"))
    pool_type = context.type_of(pool)

    def visited(condition: Expression, claim: Expression) -> list[Expression]:
        seen = [Binary("in", Name(variable), pool), Binary("!in", Name(variable), rest)]
        return [for_all([variable], conjoin([*seen, condition]), claim)]

    traversal = Traversal(
        start=(Declare(rest.name, pool_type, pool),),
        goes_on=Binary("!=", rest, terms.EMPTY_SET),
        limits=(Binary("<=", rest, pool),),
        advance=(assign(rest.name, Binary("-", rest, terms.singleton("set", member))),),
        measure=(rest,),
    )
    pick = Pick(member.name, context.argument(pool_type), Binary("in", member, rest))
    return traversal.loop([*clauses(visited, {variable: rest})], (pick, *body({variable: member})))
