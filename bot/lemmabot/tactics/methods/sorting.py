"""Sorting: the contract orders a sequence and gives its multiset. Insert one element at a time."""

from collections.abc import Iterator

from lemmabot.dafny.syntax.nodes import (
    Binary,
    Builtin,
    Cardinality,
    Chain,
    Display,
    Expression,
    Index,
    Name,
    Slice,
)
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import length_of, simplify
from lemmabot.tactics.logic.terms import ZERO, at, equal, for_all, singleton, within
from lemmabot.tactics.methods.loop import upwards
from lemmabot.tactics.methods.prefixes import growth_of
from lemmabot.tactics.plans.context import BOUND_NAMES, INDEX_NAMES, Context
from lemmabot.tactics.plans.facts import Fact, reads_an_element
from lemmabot.tactics.plans.plan import Declare, Plan, Steps, assign, hint, invariant
from lemmabot.tactics.plans.problem import Problem, Unknown

EARLIER, LATER = Name("earlier'"), Name("later'")


def by_sorting(problem: Problem) -> Iterator[Plan]:
    for unknown in (each for each in problem.unknowns if problem.kind(each) == "seq"):
        facts = problem.facts_about(unknown)
        order = order_of(problem, unknown)
        source = next(filter(None, (_source(problem, fact, unknown) for fact in facts)), None)
        if order and source:
            steps = _insertion_sort(problem.context, unknown.term, source, order)
            yield from problem.after(Plan(steps, Confidence.IMPLIED, ("sort",)), [unknown.name])


def _multiset(sequence: Expression) -> Expression:
    return Builtin("multiset", (sequence,))


def _source(problem: Problem, fact: Fact, unknown: Unknown) -> Expression | None:
    """Return the sequence that has the same elements."""
    members = _multiset(unknown.term)
    claim = fact.claim
    if len(fact.variables) == 1 and isinstance(claim, Binary):
        sides = (getattr(side, "collection", side) for side in (claim.left, claim.right))
        claim = Binary(claim.operator, *sides)

    def parts(whole: Expression | None) -> Expression | None:
        match whole:
            case Builtin("multiset", (sequence,)) if not problem.is_open(sequence):
                return sequence if problem.context.kind_of(sequence) == "seq" else None
            case Display("multiset", items) if not problem.is_open(whole):
                return Display("seq", items)
            case Binary("+", left, right) if (first := parts(left)) and (second := parts(right)):
                return Binary("+", first, second)
        return None

    return parts(solution(claim, members))


def order_of(problem: Problem, unknown: Unknown) -> Expression | None:
    """Return what must hold of an `EARLIER` element and a `LATER` one."""
    for fact in problem.facts_about(unknown):
        tests = (guard for guard in fact.guards if terms.contains(guard, unknown.term))
        order = terms.implies(terms.conjoin(filter(reads_an_element, tests)), fact.claim)
        parts = terms.subexpressions(order)
        reads = terms.unique(
            p for p in parts if isinstance(p, Index) and p.collection == unknown.term
        )
        if len(reads) != 2 or getattr(order, "operator", "") in ("==", "!="):
            continue
        context = problem.context.assume(*fact.guards)
        for first, second in (reads, reads[::-1]):
            if context.entails(Binary("<=", first.indices[0], second.indices[0])):
                return terms.replace_terms(order, {first: EARLIER, second: LATER})
    return None


def _precedes(order: Expression, earlier: Expression, later: Expression) -> Expression:
    return terms.replace_terms(order, {EARLIER: earlier, LATER: later})


def insertion(context: Context, result: Name, item: Expression, order: Expression) -> Steps:
    place, bound = Name(context.fresh("place")), Name(context.fresh(*BOUND_NAMES))
    size = Cardinality(result)
    passed = for_all(
        [bound.name], within(ZERO, bound, place), _precedes(order, at(result, bound), item)
    )
    is_late = terms.negate(_precedes(order, at(result, place), item))
    before, after = Slice(result, None, place), Slice(result, place)
    return (
        *upwards(context, place, ZERO, size).loop([invariant(passed)], until=is_late),
        hint(equal(result, Binary("+", before, after)), guess=False),
        assign(result.name, Binary("+", Binary("+", before, singleton("seq", item)), after)),
    )


def _insertion_sort(context: Context, result: Name, source: Expression, order: Expression) -> Steps:
    if isinstance(source, Binary):
        named = Declare(context.fresh("unsorted"), context.type_of(source), source)
        return named, *_insertion_sort(context.after([named]), result, Name(named.name), order)
    index, first = Name(context.fresh(*INDEX_NAMES)), Name(context.fresh(*BOUND_NAMES))
    second = Name(context.declare(first.name).fresh(*BOUND_NAMES))
    size, item = Cardinality(result), simplify(at(source, index))
    done = simplify(Slice(source, None, index))
    growth = hint(simplify(growth_of(Slice(source, None, index), index)), guess=False)
    pairs = Chain((ZERO, first, second, size), ("<=", "<", "<"))
    clauses = (
        equal(size, index),
        for_all(
            [first.name, second.name],
            pairs,
            _precedes(order, at(result, first), at(result, second)),
        ),
        equal(_multiset(result), _multiset(done)),
    )
    body = (growth, *insertion(context, result, item, order))
    loop = upwards(context, index, ZERO, length_of(source)).loop(map(invariant, clauses), body)
    return assign(result.name, terms.EMPTY_SEQUENCE), *loop, hint(equal(done, source), guess=False)
