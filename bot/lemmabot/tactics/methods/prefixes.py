"""Cut a formula at a loop's index, and state how a prefix grows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from lemmabot.dafny.syntax.nodes import (
    Binary,
    Call,
    Cardinality,
    Chain,
    Expression,
    Index,
    Name,
    Quantifier,
    SetComprehension,
    Slice,
    Variable,
)
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import bound_on
from lemmabot.tactics.logic.simplify import instantiate, length_of, simplify
from lemmabot.tactics.logic.terms import conjoin, equal, mentions
from lemmabot.tactics.plans.context import BOUND_NAMES, Context
from lemmabot.tactics.plans.plan import Steps, hint


def cut(
    context: Context, formula: Expression, high: Expression, index: Name, keep: Iterable[str] = ()
) -> Expression:
    """Cut a formula at the index: bounds that equal `high`, and sequences that long, end there.

    The variables in `keep` are being built, and so are not cut.
    """
    kept = set(keep)

    def reaches_end(limit: Expression) -> bool:
        return limit == high or (not mentions(limit, kept) and context.entails(equal(limit, high)))

    def change(node: Expression) -> Expression | None:
        if isinstance(node, Quantifier | SetComprehension):
            node = _renamed_apart(context.declare(index.name), node)
            names = [variable.name for variable in node.variables]
            node = _with_limits(node, lambda part: _cut_bound(part, names, reaches_end, index))
            return terms.transform_children(node, change)
        if isinstance(node, Index):
            return node
        if isinstance(node, Cardinality) and isinstance(node.operand, Name | Slice):
            return index if reaches_end(node) else node
        whole = isinstance(node, Name | Slice) and context.kind_of(node) == "seq"
        if whole and reaches_end(length_of(node)):
            return simplify(Slice(node, None, index))
        if isinstance(node, Call) and high in node.arguments:
            return replace(node, arguments=tuple(index if a == high else a for a in node.arguments))
        return index if terms.is_length(node) and reaches_end(node) else None

    return terms.transform(formula, change)


def unshadowed(context: Context, formula: Expression) -> Expression:
    """Return the same formula, with no bound variable named like one in scope."""

    def change(node: Expression) -> Expression | None:
        if isinstance(node, Quantifier | SetComprehension):
            return terms.transform_children(_renamed_apart(context, node), change)
        return None

    return terms.transform(formula, change)


def _renamed_apart(context: Context, binder: terms.Binder) -> terms.Binder:
    for position, variable in enumerate(binder.variables):
        if variable.name in context.variables:
            used = {*free_variables(binder), *(other.name for other in binder.variables)}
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
    context: Context, formulas: Sequence[Expression], index: Name
) -> tuple[Steps, Steps]:
    """Return how `s[..index]` and counted sets grow in an iteration, and what the slices end as."""
    prefixes = terms.unique(
        part
        for formula in formulas
        for part in terms.subexpressions(formula)
        if isinstance(part, Slice) and part.low is None and part.high == index
    )
    ends = (equal(prefix, contents(context, prefix.collection)) for prefix in prefixes)
    growth = (*(growth_of(prefix, index) for prefix in prefixes), *set_growth(index, formulas))
    return tuple(map(hint, growth)), tuple(map(hint, ends))


def growth_of(prefix: Slice, end: Expression) -> Expression:
    """Return `s[..end + 1] == s[..end] + [s[end]]`."""
    last = terms.singleton("seq", terms.at(prefix.collection, end))
    return equal(replace(prefix, high=plus(end, 1)), Binary("+", prefix, last))


def contents(context: Context, collection: Expression) -> Expression:
    """Return a sequence itself, or all that an array holds."""
    return Slice(collection) if context.kind_of(collection) == "array" else collection


def set_growth(counter: Name, formulas: Sequence[Expression]) -> Iterator[Expression]:
    """Yield which member an iteration adds to a comprehension, so that Dafny can count it."""
    for counted in counted_sets(formulas):
        if mentions(counted, [counter.name]) and not counted.variables[1:]:
            own, later = Name(counted.variables[0].name), {counter.name: plus(counter, 1)}
            slices = (p for p in terms.subexpressions(counted) if isinstance(p, Slice))
            read = (terms.at(p.collection, counter) for p in slices if p.high == counter)
            values = {own.name: next(read, counter), **later}
            test = instantiate(terms.binder_limits(counted.variables, counted.range), values)
            new = terms.singleton("set", instantiate(counted.term or own, values))
            added = terms.conditional(test, new, terms.EMPTY_SET)
            yield equal(instantiate(counted, later), Binary("+", counted, added))


def counted_sets(formulas: Sequence[Expression]) -> list[SetComprehension]:
    parts = (part for each in formulas for part in terms.ground_terms(each))
    sets = (part.operand for part in parts if isinstance(part, Cardinality))
    return terms.unique(each for each in sets if isinstance(each, SetComprehension))
