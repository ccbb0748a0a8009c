"""Restate the calls in a goal by what the premises say that their arguments are.

With `Step(m) == Ok(next)`, a lemma about what `Step` makes is also one about `next`.
"""

from collections.abc import Iterator
from itertools import islice, permutations, product

from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Index, Member, Name
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import ANYWHERE, Place
from lemmabot.tactics.hints.matching import match
from lemmabot.tactics.hints.pool import branches, placed_terms
from lemmabot.tactics.logic import terms

_MOST_ALIASES, _MOST_CALLS, _MOST_RESTATED = 12, 30, 16
_SHORT = Name | Member | Index

Alias = tuple[Expression, Expression, Place]
"""A variable, field or element, the term that it equals, and where it does."""


def restated_calls(case: Case) -> list[tuple[Expression, Place]]:
    """Return calls of the goal, each with one alias written out."""
    aliases = (each for known in case.known for each in _aliases(case, known))
    calls = [f for f in case.terms if isinstance(f.term, Call) and f.term not in case.known]
    found: dict[Expression, Place] = {}
    for call, (short, long, place) in product(calls[:_MOST_CALLS], islice(aliases, _MOST_ALIASES)):
        bound = {each.name for each in place.binders}
        for part in terms.subexpressions(call.term):
            if (values := match(short, part, bound, {})) is not None and bound <= values.keys():
                restated = terms.replace_terms(call.term, {part: substitute(long, values)})
                guards = (substitute(guard, values) for guard in place.guards)
                found.setdefault(case.written_out(restated), call.place.assuming(*guards))
    return list(found.items())[:_MOST_RESTATED]


def _aliases(case: Case, premise: Expression) -> Iterator[Alias]:
    for equation, place in placed_terms(premise, ANYWHERE):
        if isinstance(equation, Binary) and equation.operator == "==":
            for short, long in permutations((equation.left, equation.right)):
                yield from _parts(case, short, long, place)


def _parts(case: Case, short: Expression, long: Expression, place: Place) -> Iterator[Alias]:
    """Pair the two sides of an equation, or the fields of a constructor that both apply."""
    if isinstance(short, _SHORT) and not isinstance(long, _SHORT):
        if terms.size(long) > 1 and not terms.contains(long, short):
            yield short, long, place
    elif isinstance(short, Call) and short.callee in case.words.spelling.constructors:
        for value, _ in branches(case.words.unfolded(long), ANYWHERE):
            if isinstance(value, Call) and value.callee == short.callee:
                for field, given in zip(short.arguments, value.arguments, strict=False):
                    yield from _parts(case, field, given, place)
