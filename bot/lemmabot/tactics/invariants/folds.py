"""Guess the invariant of a loop that computes a recursive function, from how that recurses.

This needs no runs of the loop, so it also serves where the function cannot be evaluated.
"""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.tactics.invariants.sites import LoopSite
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.terms import equal, ground_terms, unique
from lemmabot.tactics.methods.folds import Fold, recurrence_of
from lemmabot.tactics.plans import recursion
from lemmabot.tactics.plans.scope import Routine, Scope


def folds(site: LoopSite) -> Iterator[Expression]:
    """Yield the invariant of a fold, for each recursive function in the postconditions."""
    scope, unwrapped = site.context.scope, terms.conjoin(site.unfolded_ensures)
    for call in unique(term for term in ground_terms(unwrapped) if isinstance(term, Call)):
        if (function := scope.called(call)) and function.is_recursive:
            yield from _fold_equations(site, function, call)


def _fold_equations(site: LoopSite, function: Routine, call: Call) -> Iterator[Expression]:
    """Yield `total == F(i)` if the loop goes F's way, else `total + F(rest) == F(all)`."""
    context = site.context
    counters = [frontier.variable for frontier in site.frontiers]
    variables = (Name(name) for name in site.changed if Name(name) not in counters)
    totals = [each for each in variables if context.has_type(each, function.result_type)]
    copies = {v: Name(n) for n in site.changed if (v := site.starts[n]) and free_variables(v)}
    rest = replace(call, arguments=tuple(copies.get(each, each) for each in call.arguments))
    remainders = [rest] if rest != call else []
    if not totals or len(copies) > 1:
        yield from (equal(remainder, call) for remainder in remainders)
    if site.frontiers and (recurrence := recurrence_of(Fold(context, function, call, counters[0]))):
        first = site.frontiers[0]
        shifts = [0, -1, 1] if totals[1:] and first.direction > 0 else [site.shift(first)]
        levels = [recurrence.call_at(plus(counters[0], shift)) for shift in shifts]
        if recurrence.direction == site.frontiers[0].direction:
            yield from (equal(total, level) for total in totals for level in levels)
        else:
            remainders += levels[:1]
    body = recursion.unfolded(context.scope, function, call)
    operator = "*" if _multiplies(context.scope, function, body) else "+"
    for remainder in unique(remainders):
        yield from (equal(Binary(operator, total, remainder), call) for total in totals)


def _multiplies(scope: Scope, function: Routine, body: Expression) -> bool:
    products = (p for p in terms.subexpressions(body) if getattr(p, "operator", "") == "*")
    return any(recursion.calls_of(scope, function, product) for product in products)
