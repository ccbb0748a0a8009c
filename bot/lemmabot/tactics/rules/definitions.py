"""Unfold recursive functions further than Dafny does by itself."""

from itertools import islice

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.walk import rewrite
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint, fact
from lemmabot.tactics.hints.pool import branches, placed_terms
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.decide import possible
from lemmabot.tactics.logic.linear import constant_value
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import ZERO, number

_MOST_CALLS = 8
_LARGEST, _MOST_GUARDS = 40, 3


def unfoldings(case: Case) -> list[Hint]:
    """Assert the value of each call that the goal's own calls lead to, the innermost first."""
    words, hints = case.words, list[Hint]()
    calls = {f.term: f.place for f in case.ground_terms if not f.inside and words.recursion(f.term)}
    waiting = list(calls)
    for call in islice(waiting, _MOST_CALLS):
        applied = words.recursion(call)
        body = applied and words.body(applied)
        for value, place in branches(_evaluated(body), calls[call]) if body else ():
            is_small = terms.size(value) <= _LARGEST and len(place.guards) <= _MOST_GUARDS
            if not (is_small and possible(case.bounds, terms.conjoin(place.guards))):
                continue
            hints.append(fact(terms.equal(call, value), place))
            for inner, where in placed_terms(value, place):
                if words.recursion(inner) and inner not in calls and not where.binders:
                    calls[inner] = where
                    waiting.append(inner)
    return hints[::-1]


def _evaluated(body: Expression) -> Expression:
    """Work out what can be, where the arguments are written out in full."""

    def step(node: Node) -> Node:
        match node:
            case nodes.Slice(nodes.Display("seq", items), low, high):
                start, stop = (constant_value(e) for e in (low or ZERO, high or number(len(items))))
                if start is not None and stop is not None:
                    return nodes.Display("seq", items[start:stop])
        return node

    return simplify(rewrite(simplify(body), step))
