"""Work backwards from a claim: find a lemma that concludes it, then others for its premises.

This is resolution, as in Prolog, with the cheapest derivation first. A premise may also be left to
Dafny, at a cost that says how unlikely it is to follow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import heappop, heappush
from itertools import permutations

from lemmabot.cancellation import checkpoint
from lemmabot.dafny.syntax.nodes import FALSE, Binary, Call, Expression, Name, Node
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import children, conjuncts
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.evaluation import evaluated, settled
from lemmabot.tactics.hints.hint import ANYWHERE
from lemmabot.tactics.hints.lemma_index import unknown
from lemmabot.tactics.hints.matching import are_alike
from lemmabot.tactics.hints.pool import UNKNOWN_MARK, branches, head_of
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.hints.vocabulary import Application
from lemmabot.tactics.logic import terms

_MOST_STEPS, _DEEPEST, _DEAREST = 150, 3, 7.0
_CALL, _UNKNOWN = 1.0, 0.5
_ARITHMETIC, _COMPARISON, _PREDICATE, _NEW_TERM = 0.2, 1.2, 2.5, 2.0
"""What it costs to leave a premise to Dafny: by its form, and for each call not in sight."""


@dataclass(frozen=True)
class _Goal:
    claim: Expression
    above: tuple[Expression, ...] = ()
    """The claims that it is a premise for."""


@dataclass(frozen=True)
class _Partial:
    """A derivation with some goals left. Its terms may hold unknowns."""

    cost: float
    goals: tuple[_Goal, ...]
    calls: tuple[Application, ...] = ()

    def __lt__(self, other: "_Partial") -> bool:
        return self._estimate < other._estimate

    @cached_property
    def _estimate(self) -> float:
        return self.cost + _UNKNOWN * len({n for each in self.goals for n in _unknowns(each.claim)})

    def given(self, values: Values, cost: float = 0.0) -> "_Partial":
        goals = (replace(each, claim=substitute(each.claim, values)) for each in self.goals)
        calls = (
            each.given({name: substitute(value, values) for name, value in each.values.items()})
            for each in self.calls
        )
        return _Partial(self.cost + cost, tuple(goals), tuple(calls))


def derivations(case: Case, claim: Expression) -> Iterator[Sequence[Application]]:
    """Yield lists of calls that lead to the claim, the likeliest first. Each is in call order."""
    forms = terms.unique([claim, case.words.unfolded(claim), evaluated(case, claim)])
    waiting = [_Partial(0.0, (_Goal(each),)) for each in forms]
    found: list[Sequence[Application]] = []
    for _ in range(_MOST_STEPS):
        if not waiting or (partial := heappop(waiting)).cost > _DEAREST:
            return
        checkpoint()
        if partial.goals:
            for each in _next_steps(case, partial):
                heappush(waiting, each)
        elif _is_new(partial.calls, found) and all(map(case.words.can_call, partial.calls)):
            found.append(partial.calls)
            yield partial.calls


def _is_new(calls: Sequence[Application], found: Sequence[Sequence[Application]]) -> bool:
    return not any(all(call in earlier for call in calls) for earlier in found)


def _next_steps(case: Case, partial: _Partial) -> Iterator[_Partial]:
    """Settle the most telling goal in each possible way."""

    def vagueness(goal: _Goal) -> tuple[bool, bool, int]:
        return not _calls(case, goal.claim), bool(_unknowns(goal.claim)), -terms.size(goal.claim)

    goal = min(partial.goals, key=vagueness)
    rest = replace(partial, goals=tuple(each for each in partial.goals if each is not goal))
    if goal.claim in goal.above:
        return
    if goal.above:
        facts = [v for fact in case.once(_facts) if (v := _unifier(goal.claim, fact)) is not None]
        yield from map(rest.given, facts)
        if {} in facts:
            return
        yield from _left_to_dafny(case, goal, rest)
    if len(goal.above) < _DEEPEST:
        yield from _by_a_lemma(case, goal, rest)


def _by_a_lemma(case: Case, goal: _Goal, rest: _Partial) -> Iterator[_Partial]:
    index = case.index()
    for lemma, premises, conclusion in index.implications.get(head_of(goal.claim), ()):
        values = _unifier(conclusion, goal.claim)
        if values is not None and index.is_usable(lemma.symbol):
            goals = (_Goal(each, (*goal.above, goal.claim)) for each in premises)
            calls = (lemma.applied({name: Name(name) for name in lemma.unknowns}), *rest.calls)
            # The same lemma may be called again, with unknowns of its own.
            apart = {name: unknown(f"{name}{len(calls)}") for name in lemma.unknowns}
            yield (
                _Partial(rest.cost, (*goals, *rest.goals), calls).given(values).given(apart, _CALL)
            )


def _left_to_dafny(case: Case, goal: _Goal, rest: _Partial) -> Iterator[_Partial]:
    """Drop a goal, or first give its unknowns values that make its calls ones in sight."""
    claim, calls = goal.claim, _calls(case, goal.claim)
    sides = list(children(claim)) if getattr(claim, "operator", "") in terms.MIRRORED else []
    if open_calls := [each for each in calls if _unknowns(each)]:
        whole = replace(rest, goals=(goal, *rest.goals))
        for found in case.pool.by_head.get(head_of(open_calls[0]), ()):
            if not found.place.binders and (values := _unifier(open_calls[0], found.term)):
                yield whole.given(values)
    elif _unknowns(claim):
        if getattr(claim, "operator", "") == "==" and (values := _unifier(*sides)):
            yield rest.given(values)
    elif settled(case, claim) != FALSE:
        is_about_itself = any(terms.contains(*pair) for pair in permutations(sides, 2))
        is_plain = is_about_itself or not terms.calls_or_quantifies(claim)
        cost = _ARITHMETIC if is_plain else _COMPARISON if sides else _PREDICATE
        yield rest.given({}, cost + _NEW_TERM * sum(each not in case.pool.found for each in calls))


def _facts(case: Case) -> list[Expression]:
    """Return what is known or assumed by induction, and each branch of an equation's call."""
    facts = list(case.known)
    facts += (
        e for step in case.hypotheses for e in case.words.clauses(case.applied(step), "ensures")
    )
    for known in case.known:
        if isinstance(known, Binary) and known.operator == "==":
            for side, other in permutations((known.left, known.right)):
                values = (value for value, _ in branches(case.words.unfolded(side), ANYWHERE))
                facts += (terms.equal(value, other) for value in values)
                facts += (terms.equal(other, side),)
    return terms.unique(part for fact in facts for part in conjuncts(fact))


def _unifier(one: Node, other: Node) -> Values | None:
    """Return values for the unknowns of both terms that make them equal."""
    if not (_unknowns(one) or _unknowns(other)):
        return {} if one == other else None
    for variable, term in ((one, other), (other, one)):
        if isinstance(variable, Name) and _unknowns(variable) and isinstance(term, Expression):
            is_circular = term != variable and terms.contains(term, variable)
            return None if is_circular else {variable.name: term}
    if not are_alike(one, other):
        return None
    values: Values = {}
    for left, right in zip(children(one), children(other), strict=True):
        if (more := _unifier(substitute(left, values), substitute(right, values))) is None:
            return None
        values = {**{name: substitute(value, more) for name, value in values.items()}, **more}
    return values


def _unknowns(term: Node) -> list[str]:
    return [name for name in free_variables(term) if name.endswith(UNKNOWN_MARK)]


def _calls(case: Case, claim: Expression) -> list[Call]:
    parts = (part for part in terms.ground_terms(claim) if isinstance(part, Call))
    return [part for part in parts if case.words.applied(part)]
