"""Search: find the first or last index, pair of indices or member with a property.

The property is what some `exists` asks for, what some `forall` denies, or what the contract
says of the element at the result. The invariant is that nothing visited so far has it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.dafny.syntax.nodes import TRUE, Binary, Display, Expression, Index, Name
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts, operands
from lemmabot.tactics.candidate import Confidence, Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import linear, minus, plus
from lemmabot.tactics.logic.ranges import bound_on
from lemmabot.tactics.logic.simplify import instantiate, length_of
from lemmabot.tactics.logic.terms import ZERO, conjoin, mentions, negate, unique
from lemmabot.tactics.methods import witnesses
from lemmabot.tactics.methods.loop import Domain, Values, domain_of, downwards, sweep, upwards
from lemmabot.tactics.methods.witnesses import Outcome
from lemmabot.tactics.plans.context import INDEX_NAMES
from lemmabot.tactics.plans.plan import Branch, Pick, Plan, Steps, assign, invariant
from lemmabot.tactics.plans.problem import Problem, branching

TACTIC = "search"
MAX_PROPERTIES = 3
MAX_OUTCOMES = 3


@dataclass(frozen=True)
class Wanted:
    variables: tuple[str, ...]
    conditions: tuple[Expression, ...]


def search_domains(problem: Problem) -> list[Domain]:
    """Return the domains to search, with the property as the filter, likeliest first."""
    wanted = [*_existing(problem), *_denied(problem), *_at_result(problem), *_member(problem)]
    found = (domain_of(problem.context, each.variables, each.conditions) for each in wanted)
    domains = {
        (
            domain.ranges,
            domain.pool,
            frozenset({domain.filter, terms.mirrored(domain.filter)}),
        ): domain
        for domain in found
        if domain and (domain.filter != TRUE or domain.pool)
    }
    return list(domains.values())[:MAX_PROPERTIES]


def by_search(problem: Problem) -> Iterator[Plan]:
    for rank, domain in enumerate(search_domains(problem)):
        if domain.pool:
            plans = _in_a_set(problem, domain)
        elif len(domain.ranges) == 1:
            plans = _linear(problem, domain, backwards=_wants_the_last(problem))
        else:
            plans = _nested(problem, domain)
        yield from (replace(plan, rank=plan.rank + rank) for plan in plans)


def _existing(problem: Problem) -> Iterator[Wanted]:
    for existential in witnesses.existentials(problem):
        names = existential.variables
        closed = [part for part in existential.parts if problem.is_closed(part, *names)]
        yield Wanted(names, tuple(part for part in closed if not _is_about_order(part, names)))
    for part in problem.parts():
        match part:
            case Binary("in" | "!in", item, whole) if problem.is_closed(part):
                if problem.context.kind_of(whole) == "seq":
                    name = problem.context.fresh("position")
                    inside = conjuncts(terms.within(ZERO, Name(name), length_of(whole)))
                    same = terms.equal(terms.at(whole, Name(name)), item)
                    yield Wanted((name,), (*inside, same))


def _is_about_order(part: Expression, names: Sequence[str]) -> bool:
    """Return whether it says "and none before it", which a search gives by itself."""
    return getattr(part, "kind", "") == "forall" and any(
        (bound := bound_on(variable.name, limit)) and isinstance(bound[1], Name) and bound[0]
        for variable in getattr(part, "variables", ())
        for limit in conjuncts(getattr(getattr(part, "body", part), "left", TRUE))
        if mentions(limit, names)
    )


def _denied(problem: Problem) -> Iterator[Wanted]:
    for fact in witnesses.universals(problem):
        if not problem.is_closed(fact.claim, *fact.variables):
            continue
        guards = witnesses.closed_guards(problem, fact)
        yield Wanted(fact.variables, (*guards, *conjuncts(negate(fact.claim))))


def _at_result(problem: Problem) -> Iterator[Wanted]:
    """Yield the claims about `a[result]`, or about `a[i]` and `a[j]` together."""
    parts = (part for fact in problem.facts for part in terms.subexpressions(fact.formula))
    reads = {
        read.indices[0]: read
        for read in parts
        if isinstance(read, Index) and problem.is_closed(read.collection)
        if problem.is_open(read.indices[0]) and free_variables(read) <= problem.context.taken
    }
    # `a[result + 1]` is at the same result as `a[result]`.
    positions = unique(
        term for index in reads for term, _ in linear(index).terms if problem.is_open(term)
    )
    if not 0 < len(positions) <= len(INDEX_NAMES):
        return
    names = {at: Name(problem.context.fresh(f"position{n}")) for n, at in enumerate(positions)}
    variables = tuple(name.name for name in names.values())
    claims = [
        terms.replace_terms(part, names)
        for fact in problem.facts
        if not fact.variables
        for option in operands(fact.claim, "||")
        for part in conjuncts(option)
        if any(terms.contains(part, read) for read in reads.values()) or _orders(part, positions)
    ]
    limits = (
        terms.replace_terms(limit, names)
        for index, read in reads.items()
        for limit in conjuncts(terms.within(ZERO, index, witnesses.length_at(problem, read)))
    )
    properties = [claim for claim in claims if problem.is_closed(claim, *variables)]
    if properties:
        guards = witnesses.without_redundant(problem, [*properties, *limits])
        yield Wanted(variables, tuple(guards))


def _member(problem: Problem) -> Iterator[Wanted]:
    """Yield the claims about a result that is in some collection."""
    claims = [fact.claim for fact in problem.facts if not fact.variables]
    parts = [
        part for claim in claims for option in operands(claim, "||") for part in conjuncts(option)
    ]
    name = problem.context.fresh("candidate")
    for part in parts:
        match part:
            case Binary("in", _, Display()):
                pass
            case Binary("in", item, whole) if problem.is_open(item) and problem.is_closed(whole):
                about = (
                    terms.replace_terms(p, {item: Name(name)})
                    for p in parts
                    if terms.contains(p, item)
                )
                tests = (p for p in about if problem.is_closed(p, name) and not _is_sentinel(p))
                yield Wanted((name,), tuple(unique(tests)))


def _is_sentinel(test: Expression) -> bool:
    """Return whether a test is like `result == -1`, which stands for "not found"."""
    match test:
        case Binary("==", Name(), value):
            return not free_variables(value)
    return False


def _orders(claim: Expression, positions: Sequence[Expression]) -> bool:
    return isinstance(claim, Binary) and claim.left in positions and claim.right in positions


def _wants_the_last(problem: Problem) -> bool:
    return {ends_there for ends_there, _ in witnesses.sides_of_result(problem)} == {False}


def _scan(
    problem: Problem, domain: Domain, index: Name, *, backwards: bool
) -> tuple[Plan, Expression]:
    """Return a loop that stops at the first hit, and the test that it found one."""
    (whole,) = domain.ranges
    context = problem.context
    traversal = (downwards if backwards else upwards)(context, index, whole.low, whole.high)
    last = whole.low if backwards else plus(whole.high, -1)
    passed = replace(whole, low=plus(index, 1)) if backwards else replace(whole, high=index)
    is_last_a_hit = conjoin([whole.holds(last), instantiate(domain.filter, {whole.variable: last})])
    if context.entails(is_last_a_hit):  # so the loop cannot run off the end
        left = minus(index, last) if backwards else minus(last, index)
        traversal = replace(traversal, goes_on=TRUE, limits=(whole.holds(index),), measure=(left,))
    none_so_far = invariant(terms.for_all([whole.variable], passed.holds(), negate(domain.filter)))
    steps = traversal.loop([none_so_far], until=instantiate(domain.filter, {whole.variable: index}))
    return Plan(steps, Confidence.SHAPED, (TACTIC,)), traversal.goes_on


def _linear(problem: Problem, domain: Domain, *, backwards: bool) -> Iterator[Plan]:
    (whole,) = domain.ranges
    index = Name(problem.context.fresh(*INDEX_NAMES))
    here = {whole.variable: index}
    search, inside = _scan(problem, domain, index, backwards=backwards)
    after = replace(problem, context=problem.context.declare(index.name))
    hit = after.assuming(whole.holds(index), instantiate(domain.filter, here))
    miss = after if inside == TRUE else after.assuming(negate(inside))
    related = [instantiate(read, here) for read in witnesses.reads_at(domain.filter, [*here])]
    end = plus(whole.low, -1) if backwards else whole.high
    for rank, (found, missing) in enumerate(_outcomes(hit, miss, [index], related, end)):
        if [*found.values()] == [index] and [*missing.values()] == [end]:
            yield from map(search.then, after.setting(found, TACTIC, rank=rank))
            continue
        arms = (
            hit.setting(found, TACTIC, rank=rank),
            miss.setting(missing, TACTIC),
        )
        yield from map(search.then, branching(inside, *arms, TACTIC))


def _outcomes(
    hit: Problem,
    miss: Problem,
    chosen: Sequence[Expression],
    related: Sequence[Expression],
    end: Expression | None,
) -> list[tuple[Outcome, Outcome]]:
    unknowns = [unknown for unknown in hit.unknowns if unknown.before is None]
    unknowns = [u for u in unknowns if witnesses.found_outcomes(hit, [u], chosen, related)]
    if not unknowns:
        return []
    found = witnesses.found_outcomes(hit, unknowns, chosen, related)
    missing = witnesses.fallback_outcomes(miss, unknowns, end)
    return witnesses.pairings(found, missing)[:MAX_OUTCOMES]


def _in_a_set(problem: Problem, domain: Domain) -> Iterator[Plan]:
    assert domain.pool is not None
    variable, pool = domain.pool
    member = Name(problem.context.fresh("item", "member"))
    member_type = problem.context.argument(problem.context.type_of(pool))
    is_hit = conjoin([domain.holds({}), domain.filter])
    pick = Pick(member.name, member_type, instantiate(is_hit, {variable: member}))
    hit = replace(problem, context=problem.context.after([pick]).assume(pick.condition))
    for rank, (found, missing) in enumerate(_outcomes(hit, problem, [member], [], None)):
        picked = Plan((pick,), Confidence.SHAPED)
        then = map(picked.then, hit.setting(found, TACTIC, rank=rank))
        otherwise = problem.setting(missing, TACTIC)
        any_hit = terms.exists([variable], is_hit)
        yield from branching(any_hit, then, otherwise, TACTIC)


def _nested(problem: Problem, domain: Domain) -> Iterator[Plan]:
    """Search with nested loops that return on a hit, if that settles every result."""
    if any(unknown.local for unknown in problem.unknowns):
        return
    context = problem.context
    here: dict[str, Expression] = {}
    for variable in domain.variables:
        name = context.fresh(*INDEX_NAMES)
        context, here[variable] = context.declare(name), Name(name)
    hit = replace(problem, context=context.assume(domain.holds(here)))
    related = [instantiate(read, here) for read in witnesses.reads_at(domain.filter, [*here])]
    outcomes = _outcomes(hit, problem, [*here.values()], related, None)
    for rank, (found, missing) in enumerate(outcomes):
        if found.keys() != problem.pending:
            continue

        def body(values: Values, found: Outcome = found) -> Steps:
            leave: Steps = (*(assign(*pair) for pair in found.items()), Line("return;"))
            return (Branch(instantiate(domain.filter, values), leave),)

        loops = sweep(
            problem.context,
            domain,
            body,
            lambda visited, _: map(invariant, visited(TRUE, negate(domain.filter))),
        )
        steps = (*loops, *(assign(*pair) for pair in missing.items()))
        yield Plan(steps, Confidence.SHAPED, (TACTIC,), rank)
