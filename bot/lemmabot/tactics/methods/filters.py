"""Filters: the contract says which values belong in a sequence, a set or a map.

Each fact of the form "these are in the result" is a source. A set or a map is a comprehension
over the sources. A sequence takes a loop over each, with the other facts as likely invariants.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from lemmabot.analysis.types import INT
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import TRUE, Binary, Cardinality, Expression, Name, Quantifier
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import conjuncts, operands
from lemmabot.tactics.candidate import Confidence, Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import minus, solution
from lemmabot.tactics.logic.simplify import decided, instantiate, simplify
from lemmabot.tactics.logic.terms import conjoin, for_all, mentions, unique
from lemmabot.tactics.methods.guesses import MAX_GUESSES, guessing
from lemmabot.tactics.methods.loop import Domain, Values, Visited, domain_of, sweep
from lemmabot.tactics.methods.prefixes import cut, prefix_hints, unshadowed
from lemmabot.tactics.methods.sorting import insertion, order_of
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.facts import Fact
from lemmabot.tactics.plans.plan import Branch, Plan, Steps, assign, invariant
from lemmabot.tactics.plans.problem import Problem, Unknown
from lemmabot.tactics.plans.unfold import inline

TACTIC = "filter"


def by_members(problem: Problem) -> Iterator[Plan]:
    for unknown in problem.unknowns:
        kind = problem.kind(unknown)
        sources = _sources(problem, unknown) if kind in ("seq", "set", "map") else []
        if not any(source.variables for source in sources):
            yield from _all_that_are_allowed(problem, unknown)
            continue
        if unknown.before and kind != "seq":
            yield from guessing(problem, unknown)
        if kind == "seq":
            yield from _collected(problem, unknown, sources)
        elif value := _set(sources) if kind == "set" else _map(problem, unknown, sources):
            rank = MAX_GUESSES if unknown.before else 0
            yield from problem.setting({unknown.name: value}, TACTIC, rank=rank)
        return


def _all_that_are_allowed(problem: Problem, unknown: Unknown) -> Iterator[Plan]:
    """Keep every member that is allowed, where the contract says only what may be in a result."""
    facts, limits = problem.facts_about(unknown), []
    if unknown.before or problem.kind(unknown) not in ("seq", "set") or not facts:
        return
    member = Name(problem.context.fresh("x"))
    for fact in facts:
        own = Name(fact.variables[0]) if len(fact.variables) == 1 else None
        if own is None or fact.claim != Binary("!in", own, unknown.term):
            return
        limits.append(instantiate(terms.negate(conjoin(fact.guards)), {own.name: member}))
    is_known = not any(map(problem.is_open, limits))
    if is_known and domain_of(problem.context, [member.name], conjuncts(conjoin(limits))):
        everything = for_all([member.name], conjoin(limits), Binary("in", member, unknown.term))
        for plan in problem.requiring(everything).plans():
            yield Plan(confidence=Confidence.PADDED).then(plan)


def _sources(problem: Problem, unknown: Unknown) -> list[Fact]:
    """Return facts whose claim is the member itself."""
    found: list[Fact] = []
    for fact in problem.facts_about(unknown):
        keys = solution(fact.claim, nodes.Member(unknown.term, "Keys"))
        if keys and fact.unconditional:
            key = Name(problem.context.fresh("x"))
            fact = Fact(Binary("in", key, unknown.term), (Binary("in", key, keys),), (key.name,))
        member = _member(fact.claim, unknown)
        if member and not any(map(problem.is_open, (member, *fact.guards))):
            found += _opened(problem, replace(fact, claim=member))
    return unique(found)


def _member(claim: Expression, unknown: Unknown) -> Expression | None:
    match claim:
        case Binary("in", member, whole) if whole in (
            unknown.term,
            nodes.Member(unknown.term, "Keys"),
        ):
            return member
        case Quantifier("exists", (variable,)):
            read = terms.at(unknown.term, Name(variable.name))
            values = (solution(part, read) for part in conjuncts(terms.quantified_body(claim)))
            return next((v for v in values if v and not mentions(v, [variable.name])), None)
    return None


def _opened(problem: Problem, source: Fact) -> Iterator[Fact]:
    """Split a source at `||`, and turn its `exists` and its equations into variables and values."""
    for position, guard in enumerate(source.guards):
        others = (*source.guards[:position], *source.guards[position + 1 :])
        options = operands(guard, "||")
        bounded = domain_of(problem.context, source.variables, source.guards) is not None
        if len(options) > 1 and not bounded:
            for option in options:
                yield from _opened(problem, replace(source, guards=(*conjuncts(option), *others)))
            return
        if isinstance(guard, Quantifier) and guard.kind == "exists" and not bounded:
            names, body = terms.rename_bound(guard, {*problem.context.taken, *source.variables})
            guards, variables = (*conjuncts(body), *others), (*source.variables, *names)
            yield from _opened(problem, Fact(source.claim, guards, variables))
            return
        if not bounded and (revealed := _definition(problem, guard)) != guard:
            yield from _opened(problem, replace(source, guards=(*conjuncts(revealed), *others)))
            return
        for name in source.variables if not bounded else ():
            if (value := solution(guard, Name(name))) and not mentions(value, [name]):
                guards = tuple(instantiate(other, {name: value}) for other in others)
                variables = tuple(other for other in source.variables if other != name)
                member = instantiate(source.claim, {name: value})
                yield from _opened(problem, Fact(member, guards, variables))
                return
    yield source


def _definition(problem: Problem, guard: Expression) -> Expression:
    return inline(problem.context.scope, guard, lambda call, _: call == guard)


def _set(sources: Sequence[Fact]) -> Expression:
    parts = []
    for source in sources:
        variables = tuple(map(nodes.Variable, source.variables))
        condition = terms.rechain(conjoin(source.guards))
        is_own = [source.claim] == [Name(name) for name in source.variables]
        part: Expression = terms.singleton("set", source.claim)
        if variables:
            part = nodes.SetComprehension(
                "set", variables, condition, None if is_own else source.claim
            )
        elif source.guards:
            part = nodes.Conditional(condition, part, terms.EMPTY_SET)
        parts.append(part)
    return reduce(partial(Binary, "+"), parts)


def _map(problem: Problem, unknown: Unknown, sources: Sequence[Fact]) -> Expression | None:
    key = Name(problem.context.fresh("key"))
    memberships = []
    for source in sources:
        if [source.claim] == [Name(name) for name in source.variables]:
            memberships.append(instantiate(conjoin(source.guards), {source.variables[0]: key}))
        else:
            memberships.append(Binary("in", key, _set([source])))
    cases = []
    for fact in problem.facts_about(unknown):
        renaming = dict.fromkeys(fact.variables[:1], key)
        for part in terms.subexpressions(claim := instantiate(fact.claim, renaming)):
            if not isinstance(part, nodes.Index) or part.collection != unknown.term:
                continue
            if (value := solution(claim, part)) and not problem.is_open(value):
                guards = [instantiate(g, renaming) for g in fact.guards if not problem.is_open(g)]
                cases.append((conjoin([terms.equal(key, part.indices[0]), *guards]), value))
    if not cases:
        return None
    is_key = terms.disjoin(memberships)
    value = cases[-1][1]
    for condition, then in reversed(cases[:-1]):
        value = terms.conditional(decided([is_key], simplify(condition)), then, value)
    if len(memberships) > 1:
        is_key = Binary("in", key, _set(sources))
    return nodes.MapComprehension("map", (nodes.Variable(key.name),), is_key, None, value)


def _collected(problem: Problem, unknown: Unknown, sources: Sequence[Fact]) -> Iterator[Plan]:
    facts = [f.as_written for f in problem.settled_by(unknown) if not _member(f.claim, unknown)]
    distinct = any(_denies_repeats(formula, unknown) for formula in facts)
    order = order_of(problem, unknown)
    distinct = distinct or getattr(order, "operator", "") in ("<", ">")
    variants = [(False, None), (True, None), *([(False, order)] if order else [])]
    for rank, (cutting, place_by) in enumerate(variants):
        steps: Steps = (assign(unknown.name, terms.EMPTY_SEQUENCE),)
        finished: list[Expression] = []
        for source in sources:
            context = problem.context.after(steps)
            if (domain := domain_of(context, source.variables, source.guards)) is None:
                return
            member = domain.adopt(source.claim)
            kept = _Kept(unknown, member, (*finished, *facts), distinct, cutting, place_by)
            steps += kept.loop(context, domain)
            inside = conjoin([domain.holds({}), domain.filter])
            finished.append(for_all(domain.variables, inside, Binary("in", member, unknown.term)))
        plan = Plan(steps, Confidence.SHAPED, (TACTIC,), rank)
        yield from problem.after(plan, [unknown.name])


def _denies_repeats(formula: Expression, unknown: Unknown) -> bool:
    return any(
        isinstance(part, Binary)
        and part.operator in ("!=", "==")
        and all(
            getattr(side, "collection", None) == unknown.term for side in (part.left, part.right)
        )
        for part in terms.subexpressions(formula)
    )


@dataclass(frozen=True)
class _Kept:
    unknown: Unknown
    member: Expression
    facts: tuple[Expression, ...]
    distinct: bool
    cutting: bool
    """Whether the facts are cut at the index, as those about order and counts must be."""
    order: Expression | None
    """The order to insert in, instead of appending."""

    def loop(self, context: Context, domain: Domain) -> Steps:
        result = self.unknown.term
        ending: list[Steps] = [()]

        def guesses(here: Values) -> list[Expression]:
            position = next(iter(here.values()))
            assert isinstance(position, Name)
            if domain.pool:
                done = minus(Cardinality(domain.pool[1]), Cardinality(position))
                gone = for_all(
                    domain.variables,
                    Binary("in", Name(domain.pool[0]), position),
                    Binary("!in", self.member, result),
                )
                sizes = [terms.equal(Cardinality(result), done), gone] if self.counted else []
                return [*(fact for fact in self.facts if not self._is_size(fact)), *sizes]
            whole = domain.ranges[0]
            sizes = [Binary("<=", Cardinality(result), minus(position, whole.low))]
            inside = context.declaring(dict.fromkeys(map(show, here.values()), INT))
            facts = [unshadowed(inside, fact) for fact in self.facts]
            if self.cutting:
                facts = [cut(context, fact, whole.high, position, [result.name]) for fact in facts]
            if self.member == Name(whole.variable):
                earlier = Binary("<", terms.at(result, self.member), position)
                listed = terms.within(terms.ZERO, self.member, Cardinality(result))
                facts.append(for_all([whole.variable], listed, earlier))
            return unique([*facts, *(sizes if self.counted else ())])

        def clauses(visited: Visited, here: Values) -> Iterator[Line]:
            yield from map(invariant, visited(domain.filter, Binary("in", self.member, result)))
            yield from (invariant(guess, guess=True) for guess in guesses(here))

        def body(here: Values) -> Steps:
            member = instantiate(self.member, here)
            is_new = Binary("!in", member, result) if self.distinct else TRUE
            condition = conjoin([instantiate(domain.filter, here), is_new])
            add: Steps = (assign(result.name, Binary("+", result, terms.singleton("seq", member))),)
            if self.order:
                add = insertion(context, result, member, self.order)
            position = next(iter(here.values()))
            assert isinstance(position, Name)
            growth, ending[0] = prefix_hints(context, guesses(here), position)
            return (*growth, Branch(condition, add))

        return sweep(context, domain, body, clauses) + ending[0]

    @property
    def counted(self) -> bool:
        return any(map(self._is_size, self.facts))

    def _is_size(self, fact: Expression) -> bool:
        size = Cardinality(self.unknown.term)
        return not isinstance(fact, Quantifier) and terms.contains(fact, size)
