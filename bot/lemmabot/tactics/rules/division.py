"""Facts about `/` and `%`, such as that `(k * d + r) % d` is `r % d`.

Dafny knows them only of a divisor that is a number, so each comes with a small lemma.
"""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import islice, permutations

from lemmabot.dafny.syntax.nodes import Binary, Expression, Node
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint, Place
from lemmabot.tactics.logic.linear import minus, plus, tidy
from lemmabot.tactics.logic.terms import ONE, ZERO, conjoin, is_nonlinear
from lemmabot.tactics.rules.stock import stock_call

_MOST_CALLS = 4
_MULTIPLE = """\
lemma MultipleDropsOut(x: int, d: int, q: int, r: int)
  requires d > 0 && x == q * d + r
  ensures x % d == r % d && x / d == q + r / d
{
  var gap := q + r / d - x / d;
  assert gap * d == x % d - r % d;
  assert gap > 0 ==> gap * d >= d;
  assert gap < 0 ==> gap * d <= -d;
}"""
_QUOTIENTS = """\
lemma QuotientsInOrder(x: int, y: int, d: int)
  requires d > 0 && x <= y
  ensures x / d <= y / d
  ensures if x / d == y / d then y - x == y % d - x % d else y - x >= y % d - x % d + d
{
  var gap := y / d - x / d;
  assert gap * d == (y - y % d) - (x - x % d);
  assert gap > 0 ==> gap * d >= d;
  assert gap < 0 ==> gap * d <= -d;
}"""


def multiples(case: Case) -> Iterator[Hint]:
    """Take the multiples of a divisor out of what it divides."""
    return islice(_calls(case), _MOST_CALLS)


def quotients(case: Case) -> Iterator[Hint]:
    """Compare the quotients of two dividends with one divisor, where it is known which is less."""
    for (one, place), (other, _) in permutations(_divisions(case)[:_MOST_CALLS], 2):
        is_ordered = case.is_evident(Binary("<=", one.left, other.left))
        if one.right == other.right and one.left != other.left and is_ordered:
            call = stock_call(case, _QUOTIENTS, place, one.left, other.left, one.right)
            yield replace(call, needs=(Binary(">", one.right, ZERO),))


def _divisions(case: Case) -> list[tuple[Binary, Place]]:
    found = ((each.term, each.place) for each in case.terms if is_nonlinear(each.term))
    divisions = ((t, p) for t, p in found if isinstance(t, Binary) and t.operator != "*")
    return [(term, place) for term, place in divisions if case.words.kind_of(term.right) == "int"]


def _calls(case: Case) -> Iterator[Hint]:
    steps = (case.words.clauses(case.applied(each), "ensures") for each in case.hypotheses)
    in_sight = {*case.pool.found, *(part for step in steps for part in walk(conjoin(step)))}
    for term, place in _divisions(case):
        whole, divisor = term.left, term.right
        times, rest = _divided(whole, divisor, in_sight - {Binary("%", whole, divisor)})
        if times != ZERO:
            call = stock_call(case, _MULTIPLE, place, whole, divisor, times, rest)
            yield replace(call, needs=(Binary(">", divisor, ZERO),))


def _divided(
    whole: Expression, divisor: Expression, in_sight: Container[Node]
) -> tuple[Expression, Expression]:
    """Return a `q` and an `r` such that `whole == q * divisor + r`.

    A part is divided too if the proof speaks of its remainder.
    """
    match whole:
        case _ if whole == divisor:
            return ONE, ZERO
        case _ if Binary("%", whole, divisor) in in_sight:
            return Binary("/", whole, divisor), Binary("%", whole, divisor)
        case Binary("%", left, right) if _divided(right, divisor, ())[1] == ZERO:
            taken, _ = _divided(Binary("*", Binary("/", left, right), right), divisor, ())
            return minus(ZERO, taken), left
        case Binary("+" | "-" | "*" as sign, left, right):
            times, rest = _divided(left, divisor, in_sight)
            more, other = _divided(right, divisor, in_sight)
            if sign == "*":
                times = plus(Binary("*", times, right), Binary("*", rest, more))
            else:
                times = tidy(Binary(sign, times, more))
            return times, tidy(Binary(sign, rest, other))
    return ZERO, whole
