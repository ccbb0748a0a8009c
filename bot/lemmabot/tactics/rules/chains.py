"""Call lemmas in a chain, in which each gives a premise of a later one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import islice

from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name
from lemmabot.dafny.syntax.walk import children, conjuncts
from lemmabot.tactics.hints.case import Case, Rule
from lemmabot.tactics.hints.derivation import derivations
from lemmabot.tactics.hints.evaluation import evaluated
from lemmabot.tactics.hints.hint import ANYWHERE, Hint, Place, fact
from lemmabot.tactics.hints.matching import are_alike, preconditions
from lemmabot.tactics.hints.vocabulary import Application
from lemmabot.tactics.logic import terms
from lemmabot.tactics.rules.induction import hypotheses

_MOST_GOALS, _MOST_CHAINS = 6, 4

Chain = list[Hint]


def to_the_claims(count: int) -> Rule:
    """Take so many of the likeliest chains that end in each claim."""
    return lambda case: [
        hint for chains in case.once(_to_the_claims) for each in chains[:count] for hint in each
    ]


def _to_the_claims(case: Case) -> list[list[Chain]]:
    goals = [goal for claim in case.claims for goal in _goals(claim, ANYWHERE)][:_MOST_GOALS]
    chains = [[*islice(_chains(case, *goal), _MOST_CHAINS)] for goal in goals]
    return [*chains, *([*_reflexive(case, *goal)] for goal in goals)]


def _reflexive(case: Case, goal: Expression, place: Place) -> Iterator[Chain]:
    """For `Alike(a, b)`, call the lemma that gives `Alike(b, b)`: Dafny may see that `a == b`."""
    if isinstance(goal, Call) and len(set(goal.arguments)) == len(goal.arguments) == 2:
        side = min(goal.arguments, key=terms.size)
        for calls in islice(derivations(case, replace(goal, arguments=(side, side))), 1):
            if [[*call.values.values()] for call in calls] == [[side]]:
                yield [_hint(case, calls[0], place)]


def with_premises(calls: Rule) -> Rule:
    """Take a rule's calls, after chains that end in what they and the hypotheses require."""

    def rule(case: Case) -> list[Hint]:
        hints = list(calls(case))
        needs = (
            (need, hint.place)
            for hint in (*hypotheses(case), *hints)
            for need in hint.needs
            if need not in case.known and terms.calls_or_quantifies(need)
            if not hint.place.around(need).binders
        )
        goals = terms.unique(needs)[:_MOST_GOALS]
        earlier = [hint for goal in goals for hint in next(_chains(case, *goal), ())]
        return [*earlier, *hints] if earlier else []

    return rule


def _goals(claim: Expression, place: Place) -> Iterator[tuple[Expression, Place]]:
    """Yield what a claim asks for, each with what may be assumed for it."""
    for part in conjuncts(claim):
        yield part, place
        if isinstance(part, Binary) and part.operator in ("==>", "<==>"):
            yield from _goals(part.right, place.assuming(part.left))
        if isinstance(part, Binary) and part.operator == "<==>":
            yield from _goals(part.left, place.assuming(part.right))


def _chains(case: Case, goal: Expression, place: Place) -> Iterator[Chain]:
    for calls in derivations(case.assuming(*place.guards) if place.guards else case, goal):
        yield [*_evaluations(case, goal, place), *(_hint(case, call, place) for call in calls)]


def _evaluations(case: Case, goal: Expression, place: Place) -> Iterator[Hint]:
    """Say what the goal's arguments come to. The solver may unfold the goal before it sees that."""
    value = evaluated(case, goal)
    for pair in zip(children(goal), children(value), strict=True) if are_alike(goal, value) else ():
        match pair:
            case Expression() as before, Expression() as after if before != after:
                yield fact(terms.equal(before, after), place)


def _hint(case: Case, call: Application, place: Place) -> Hint:
    """Put a call where its arguments are well-formed."""
    made = (
        case.pool.found.get(each) for each in call.values.values() if not isinstance(each, Name)
    )
    places = (found.place.around(found.term) for found in made if found)
    where = reduce(Place.joined, places, place)
    return Hint("", case.words.call(call), where, preconditions(case.words, call))
