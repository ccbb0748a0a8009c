"""Minimum and maximum: some `forall` compares every candidate with the result.

The loop keeps the best position so far, not its value, so that one invariant serves a contract
that asks for the index, for the element, or for something computed from it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lemmabot.analysis.types import BOOL, INT
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Binary, Expression, Name
from lemmabot.tactics.candidate import Confidence, Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import bound_on
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.logic.terms import MIRRORED, conjoin, implies, mentions, negate
from lemmabot.tactics.methods import witnesses
from lemmabot.tactics.methods.loop import Domain, Values, Visited, domain_of, sweep, upwards
from lemmabot.tactics.plans.context import INDEX_NAMES
from lemmabot.tactics.plans.facts import Fact, facts_of
from lemmabot.tactics.plans.plan import (
    Assign,
    Branch,
    Declare,
    Pick,
    Plan,
    Step,
    Steps,
    assign,
    invariant,
)
from lemmabot.tactics.plans.problem import Problem, Unknown, branching

TACTIC = "extremum"


@dataclass(frozen=True)
class Extremum:
    domain: Domain
    key: Expression
    order: str
    """`<=` when every key is at most the best one; `>=` for a minimum."""
    unknowns: tuple[Unknown, ...]
    wants_key: bool
    """The result is the best key itself, and not what has it."""

    def key_at(self, values: Values) -> Expression:
        return instantiate(self.key, values)

    def beats(self, values: Values, best: Values, *, ties: bool = False) -> Expression:
        operator = MIRRORED[self.order] if ties else MIRRORED[self.order][0]
        return Binary(operator, self.key_at(values), self.key_at(best))


def by_extremum(problem: Problem) -> Iterator[Plan]:
    extrema = (_extremum(problem, fact) for fact in witnesses.universals(problem))
    for extremum in terms.unique(filter(None, extrema))[:2]:
        domain = extremum.domain
        if len(domain.ranges) == 1 and domain.filter == TRUE:
            yield from _from_the_first(problem, extremum)
        else:
            yield from _in_general(problem, extremum)
        yield from _from_a_floor(problem, extremum)


def _extremum(problem: Problem, fact: Fact) -> Extremum | None:
    claim = fact.claim
    if not (isinstance(claim, Binary) and claim.operator in ("<=", ">=")):
        return None
    key, rival, order = claim.left, claim.right, claim.operator
    if mentions(rival, fact.variables):
        key, rival, order = rival, key, MIRRORED[order]
    if not mentions(key, fact.variables) or not problem.is_closed(key, *fact.variables):
        return None
    if mentions(rival, fact.variables) or problem.is_closed(rival):
        return None
    guards = witnesses.closed_guards(problem, fact)
    if (domain := domain_of(problem.context, fact.variables, guards)) is None:
        return None
    compared = [unknown for unknown in problem.unknowns if mentions(rival, [unknown.name])]
    unknowns = tuple(compared or problem.unknowns[:1])
    wants_key = rival == unknowns[0].term
    return Extremum(domain, domain.adopt(key), order, unknowns, wants_key)


def _tie_break(problem: Problem) -> bool | None:
    """Return whether the contract wants the first of equals; None if it is silent."""
    for ends_there, fact in witnesses.sides_of_result(problem):
        if getattr(fact.claim, "operator", "") in ("<", ">", "!="):
            return ends_there
    for fact in witnesses.universals(problem):
        is_about_ties = any(getattr(guard, "operator", "") == "==" for guard in fact.guards)
        if is_about_ties and (bound := bound_on(fact.variables[0], fact.claim)):
            return not bound[0]
    return None


def _results(problem: Problem, extremum: Extremum, best: Values) -> Iterator[Plan]:
    reads = witnesses.reads_at(conjoin([extremum.domain.filter, extremum.key]), [*best])
    related = [*(instantiate(read, best) for read in reads), extremum.key_at(best)]
    chosen = [*best.values()]
    if extremum.wants_key:
        outcome = {extremum.unknowns[0].name: extremum.key_at(best)}
        yield from problem.setting(outcome, TACTIC)
        return
    found = witnesses.found_outcomes(problem, extremum.unknowns, chosen, related)
    for rank, outcome in enumerate(found[:2]):
        yield from problem.setting(outcome, TACTIC, rank=rank)


def _no_result(problem: Problem, extremum: Extremum) -> Iterator[Plan]:
    for rank, outcome in enumerate(witnesses.fallback_outcomes(problem, extremum.unknowns)[:2]):
        yield from problem.setting(outcome, TACTIC, rank=rank)


def _from_the_first(problem: Problem, extremum: Extremum) -> Iterator[Plan]:
    (whole,) = extremum.domain.ranges
    occupied = Binary("<", whole.low, whole.high)
    name = problem.context.fresh("largest" if extremum.order == "<=" else "smallest")
    context = problem.context.assume(occupied).declare(name)
    index = Name(context.fresh(*INDEX_NAMES))
    best, here = {whole.variable: Name(name)}, {whole.variable: index}
    seen = replace(whole, high=index)
    claim = Binary(extremum.order, extremum.key, extremum.key_at(best))
    clauses = [
        invariant(seen.holds(Name(name))),
        invariant(terms.for_all([whole.variable], seen.holds(), claim)),
    ]
    first = _tie_break(problem)
    if first is not None:
        side = replace(whole, high=Name(name)) if first else replace(seen, low=plus(Name(name), 1))
        strictly = replace(claim, operator=extremum.order[0])
        clauses.append(invariant(terms.for_all([whole.variable], side.holds(), strictly)))
    update = Branch(extremum.beats(here, best, ties=first is False), (assign(name, index),))
    loop = upwards(context, index, plus(whole.low, 1), whole.high).loop(clauses, (update,))
    scan = Plan((Declare(name, INT, whole.low), *loop), Confidence.SHAPED)
    after = replace(problem, context=context.after(loop).assume(whole.holds(Name(name))))
    found = map(scan.then, _results(after, extremum, best))
    if problem.context.entails(occupied):
        yield from found
    else:
        empty = _no_result(problem.assuming(negate(occupied)), extremum)
        yield from branching(occupied, found, empty, TACTIC)


def _first_indices(problem: Problem, domain: Domain) -> Values | None:
    """Return the indices that can seed the minimum or maximum."""
    for shift in (0, 1) if not domain.pool else ():
        values: dict[str, Expression] = {}
        for each in domain.ranges:
            values[each.variable] = plus(instantiate(each.low, values), shift if values else 0)
        wanted = conjoin([domain.holds(values), instantiate(domain.filter, values)])
        if problem.context.assume(*_said_of_the_first(problem)).entails(wanted):
            return values
    return None


def _said_of_the_first(problem: Problem) -> Iterator[Expression]:
    """Yield what the preconditions say of each position, such as that a row is not empty, at 0."""
    for fact in facts_of(problem.context.known, set(), problem.context.variables):
        first = dict.fromkeys(fact.variables, terms.ZERO)
        yield instantiate(implies(conjoin(fact.guards), fact.claim), first)


def _in_general(problem: Problem, extremum: Extremum) -> Iterator[Plan]:
    """Find the best of those that pass a filter, of pairs, or of a set.

    Unless a first candidate is known to start from, a flag tells whether there has been one.
    """
    context, domain = problem.context, extremum.domain
    first = _first_indices(problem, domain)
    flag = (
        TRUE if first or (domain.pool and domain.filter == TRUE) else Name(context.fresh("found"))
    )
    start: list[Step] = [Declare(flag.name, BOOL, FALSE)] if isinstance(flag, Name) else []
    best: dict[str, Expression] = {}
    for variable in domain.variables:
        name = context.after(start).fresh("best", "partner")
        best[variable] = Name(name)
        if domain.pool:
            member_type = context.argument(context.type_of(domain.pool[1]))
            start.append(Pick(name, member_type, domain.holds(best)))
        else:
            start.append(Declare(name, INT, first[variable] if first else terms.ZERO))
    is_allowed = conjoin([domain.holds(best), instantiate(domain.filter, best)])

    def clauses(visited: Visited, _: Values) -> Iterator[Line]:
        yield invariant(implies(flag, is_allowed))
        claim = conjoin([flag, Binary(extremum.order, extremum.key, extremum.key_at(best))])
        yield from map(invariant, visited(domain.filter, claim))

    def body(here: Values) -> Steps:
        better = terms.disjoin([negate(flag), extremum.beats(here, best)])
        update: Steps = (Assign(tuple(best.values()), tuple(here.values())),)
        update += (assign(flag.name, TRUE),) if isinstance(flag, Name) else ()
        return (Branch(conjoin([instantiate(domain.filter, here), better]), update),)

    scan = Plan((*start, *sweep(context.after(start), domain, body, clauses)), Confidence.SHAPED)
    after = replace(problem, context=context.after(scan.steps))
    arms = _results(after.assuming(is_allowed), extremum, best), _no_result(after, extremum)
    plans = map(scan.then, branching(flag, *arms, TACTIC))
    occupied = Binary("!=", domain.pool[1], terms.EMPTY_SET) if domain.pool else TRUE
    test = TRUE if context.entails(occupied) else occupied
    yield from branching(test, plans, _no_result(problem, extremum), TACTIC)


def _from_a_floor(problem: Problem, extremum: Extremum) -> Iterator[Plan]:
    """Start from a bound that need not be a key, as with `result >= 0` for a best profit."""
    unknown, domain = extremum.unknowns[0], extremum.domain
    floors = [
        fact.claim.right if fact.claim.left == unknown.term else fact.claim.left
        for fact in problem.facts_about(unknown)
        if fact.unconditional and isinstance(fact.claim, Binary)
        if (fact.claim.operator, fact.claim.right) == (extremum.order, unknown.term)
        or (fact.claim.operator, fact.claim.left) == (MIRRORED[extremum.order], unknown.term)
    ]
    if not floors or not problem.is_closed(floors[0]):
        return
    attained = terms.exists(
        domain.variables,
        conjoin([domain.holds({}), domain.filter, terms.equal(unknown.term, extremum.key)]),
    )

    plain = (fact.formula for fact in problem.settled_by(unknown) if not fact.variables)
    kept = [each for each in plain if not terms.calls_or_quantifies(each)]

    def clauses(visited: Visited, _: Values) -> Iterator[Line]:
        yield invariant(Binary(extremum.order, floors[0], unknown.term))
        yield from (invariant(each, guess=True) for each in kept)
        if any(witnesses.existentials(problem)):
            yield invariant(Binary("||", terms.equal(unknown.term, floors[0]), attained))
        claim = Binary(extremum.order, extremum.key, unknown.term)
        yield from map(invariant, visited(domain.filter, claim))

    def body(here: Values) -> Steps:
        better = Binary(MIRRORED[extremum.order][0], extremum.key_at(here), unknown.term)
        update = assign(unknown.name, extremum.key_at(here))
        return (Branch(conjoin([instantiate(domain.filter, here), better]), (update,)),)

    steps = (assign(unknown.name, floors[0]), *sweep(problem.context, domain, body, clauses))
    yield from problem.after(Plan(steps, Confidence.SHAPED, (TACTIC,), rank=1), [unknown.name])
