"""Guess where the value that an `exists` speaks of may still be."""

from collections.abc import Iterator
from itertools import product

from lemmabot.dafny.syntax.nodes import Binary, Expression, Name, Quantifier
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.invariants.sites import Frontier, LoopSite
from lemmabot.tactics.logic import terms


def witness_ahead(site: LoopSite) -> Iterator[Expression]:
    """Yield that what a precondition promises lies in the part that the counters have not passed.

    `requires exists k :: a[k] == x` suggests `invariant exists k :: i <= k && a[k] == x`.
    """
    frontiers = site.frontiers[:2]
    for promise in site.context.known if frontiers else ():
        if isinstance(promise, Quantifier) and promise.kind == "exists":
            names, body = terms.rename_bound(promise, site.context.taken)
            for chosen in product(map(Name, names[:2]), repeat=len(frontiers)):
                ahead = (_ahead_of(site, *pair) for pair in zip(frontiers, chosen, strict=True))
                *limits, claim = conjuncts(body)
                yield terms.exists(names, terms.rechain(terms.conjoin([*limits, *ahead, claim])))


def _ahead_of(site: LoopSite, frontier: Frontier, position: Name) -> Expression:
    if frontier.direction > 0:
        return Binary("<=", frontier.variable, position)
    starts_outside = terms.is_length(site.first_value(frontier) or terms.ZERO)
    return Binary("<" if starts_outside else "<=", position, frontier.variable)
