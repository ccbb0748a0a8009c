"""Loops that visit what a quantifier ranges over: indices, pairs of them, or members of a set.

An invariant of such a loop is a claim about the part visited so far, which is the quantifier
cut at the index.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lemmabot.dafny.syntax.nodes import (
    Binary,
    Call,
    Cardinality,
    Chain,
    Expression,
    Index,
    Member,
    Name,
    Quantifier,
    SetComprehension,
    Slice,
    Variable,
)
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.context import BOUND_NAMES, INDEX_NAMES, Context
from lemmabot.tactics.emit.plan import (
    Declare,
    Line,
    Loop,
    Pick,
    Steps,
    advance,
    assign,
    hint,
    invariant,
)
from lemmabot.tactics.inference import INT
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import Range, bound_on, membership, nested_ranges
from lemmabot.tactics.logic.simplify import decided, instantiate, length_of, simplify
from lemmabot.tactics.logic.terms import ZERO, conjoin, equal, for_all, mentions

Values = Mapping[str, Expression]
Visited = Callable[[Expression, Expression], list[Expression]]
"""Given a condition and a claim: the formulas which say that it holds of all visited so far."""


@dataclass(frozen=True)
class Domain:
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
    """What the conditions make the variables range over, if a loop can visit it."""
    renaming: dict[str, Expression] = {}
    bound: list[str] = []
    limits: list[Expression] = []
    for name in names:
        bound.append(context.fresh(*BOUND_NAMES))
        collection = membership(name, conditions)
        kind = context.typing.kind_of(collection) if collection else ""
        if collection and kind in ("set", "map") and len(names) == 1:
            return _pool(context, name, collection, conditions)
        renaming[name] = Name(bound[-1])
        if collection and kind == "seq" and not nested_ranges([name], conditions):
            conditions = [c for c in conditions if c != Binary("in", Name(name), collection)]
            collection = substitute(collection, renaming)
            limits += conjuncts(terms.within(ZERO, Name(bound[-1]), length_of(collection)))
            renaming[name] = simplify(terms.at(collection, Name(bound[-1])))
        context = context.declare(bound[-1], INT)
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
    is_map = context.typing.kind_of(collection) == "map"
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

    inner = context.declare(index, INT).assume(terms.within(low, Name(index), high))
    steps = _nest(inner, ranges, values, body, clauses)
    return count_up(context, index, low, high, clauses(visited, values), steps)


def count_up(
    context: Context,
    index: str,
    low: Expression,
    high: Expression,
    clauses: Iterable[Line],
    body: Steps,
) -> Steps:
    limits = invariant(index_limits(context, low, Name(index), high))
    loop = Loop(Binary("<", Name(index), high), (limits, *clauses), (*body, advance(index)))
    return Declare(index, INT, low), loop


def index_limits(context: Context, low: Expression, index: Name, high: Expression) -> Expression:
    """`low <= index <= high`, allowing for a range that may be empty from the start."""
    if context.entails(Binary("<=", low, high)):
        return terms.between(low, index, high)
    return Binary("||", terms.between(low, index, high), equal(index, low))


def _drain(
    context: Context,
    variable: str,
    pool: Expression,
    body: Callable[[Values], Steps],
    clauses: Callable[[Visited, Values], Iterable[Line]],
) -> Steps:
    rest, member = Name(context.fresh("remaining")), Name(context.fresh("item", "member"))
    pool_type = context.typing.of(pool)

    def visited(condition: Expression, claim: Expression) -> list[Expression]:
        seen = [Binary("in", Name(variable), pool), Binary("!in", Name(variable), rest)]
        return [for_all([variable], conjoin([*seen, condition]), claim)]

    lines = (
        invariant(Binary("<=", rest, pool)),
        *clauses(visited, {variable: rest}),
        Line(f"decreases {show(rest)}"),
    )
    steps = (
        Pick(member.name, context.typing.argument(pool_type), Binary("in", member, rest)),
        *body({variable: member}),
        assign(rest.name, Binary("-", rest, terms.singleton("set", member))),
    )
    loop = Loop(Binary("!=", rest, terms.EMPTY_SET), lines, steps)
    return Declare(rest.name, pool_type, pool), loop


def cut(
    context: Context, formula: Expression, high: Expression, index: Name, keep: Iterable[str] = ()
) -> Expression:
    """The formula up to the index: bounds that equal `high`, and sequences that long, end there.

    The variables in `keep` are being built, and so are not cut.
    """
    kept = set(keep)

    def reaches_end(limit: Expression) -> bool:
        return limit == high or (not mentions(limit, kept) and context.entails(equal(limit, high)))

    def change(node: Expression) -> Expression | None:
        if isinstance(node, Quantifier | SetComprehension):
            node = _renamed_apart(context.declare(index.name, INT), node)
            names = [variable.name for variable in node.variables]
            node = _with_limits(node, lambda part: _cut_bound(part, names, reaches_end, index))
            return terms.transform_children(node, change)
        if isinstance(node, Index):
            return node
        if isinstance(node, Cardinality) and isinstance(node.operand, Name | Slice):
            return index if reaches_end(node) else node
        whole = isinstance(node, Name | Slice) and context.typing.kind_of(node) == "seq"
        if whole and reaches_end(length_of(node)):
            return simplify(Slice(node, None, index))
        if isinstance(node, Call) and high in node.arguments:
            return replace(node, arguments=tuple(index if a == high else a for a in node.arguments))
        return index if terms.is_length(node) and reaches_end(node) else None

    return terms.transform(formula, change)


def unshadowed(context: Context, formula: Expression) -> Expression:
    """The same formula, with no bound variable named like one in scope."""

    def change(node: Expression) -> Expression | None:
        if isinstance(node, Quantifier | SetComprehension):
            return terms.transform_children(_renamed_apart(context, node), change)
        return None

    return terms.transform(formula, change)


def _renamed_apart(context: Context, binder: terms.Binder) -> terms.Binder:
    for position, variable in enumerate(binder.variables):
        if variable.name in context.typing.variables:
            used = {*terms.names_in(binder), *(other.name for other in binder.variables)}
            name = context.fresh(*(each for each in (*BOUND_NAMES, "other") if each not in used))
            rename = partial(substitute, replacements={variable.name: Name(name)})
            renamed = terms.transform_children(binder, rename)
            variables = list(renamed.variables)
            variables[position] = Variable(name, variable.type, variable.domain)
            binder = replace(renamed, variables=tuple(variables))
    return binder


def _with_limits(
    binder: terms.Binder, change: Callable[[Expression], Expression | None]
) -> terms.Binder:
    def comparisons(node: Expression) -> Expression | None:
        if isinstance(node, Chain):
            return terms.rechain(conjoin(change(part) or part for part in conjuncts(node)))
        return node if isinstance(node, Quantifier) else change(node)

    return terms.transform_children(binder, comparisons)


def _cut_bound(
    condition: Expression,
    names: Sequence[str],
    reaches_end: Callable[[Expression], bool],
    index: Name,
) -> Expression | None:
    for name in names:
        bound = bound_on(name, condition)
        if bound and bound[0] and not mentions(bound[1], names) and reaches_end(bound[1]):
            return Binary("<", Name(name), index)
    return None


def prefix_hints(
    context: Context, formulas: Iterable[Expression], index: Name
) -> tuple[Steps, Steps]:
    """For each `s[..index]` in the formulas: how it grows in a round, and what it is at the end."""
    prefixes = terms.unique(
        part
        for formula in formulas
        for part in terms.subexpressions(formula)
        if isinstance(part, Slice) and part.low is None and part.high == index
    )
    growth, ends = [], []
    for prefix in prefixes:
        last = terms.singleton("seq", terms.at(prefix.collection, index))
        growth.append(hint(equal(replace(prefix, high=plus(index, 1)), Binary("+", prefix, last))))
        ends.append(hint(equal(prefix, contents(context, prefix.collection))))
    return tuple(growth), tuple(ends)


def contents(context: Context, collection: Expression) -> Expression:
    """A sequence itself, or all that an array holds."""
    return Slice(collection) if context.typing.kind_of(collection) == "array" else collection
