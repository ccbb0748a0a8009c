"""Take the multiples of a divisor out of what it divides: `(k * d + r) % d` is `r % d`.

Dafny knows that only of a divisor that is a number, so it comes with a small lemma.
"""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import islice

from lemmabot.dafny.syntax.nodes import Binary, Expression, Node
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint
from lemmabot.tactics.hints.pool import is_nonlinear
from lemmabot.tactics.logic.linear import plus, tidy
from lemmabot.tactics.logic.terms import ONE, ZERO, conjoin
from lemmabot.tactics.rules.stock import stock_call

_MOST_CALLS = 4
_LEMMA = """\
lemma MultipleDropsOut(x: int, d: int, q: int, r: int)
  requires d > 0 && x == q * d + r
  ensures x % d == r % d && x / d == q + r / d
{
  var gap := q + r / d - x / d;
  assert gap * d == x % d - r % d;
  assert gap > 0 ==> gap * d >= d;
  assert gap < 0 ==> gap * d <= -d;
}"""


def multiples(case: Case) -> Iterator[Hint]:
    """Call it for each quotient or remainder in sight whose dividend holds such a multiple."""
    return islice(_calls(case), _MOST_CALLS)


def _calls(case: Case) -> Iterator[Hint]:
    steps = (case.words.clauses(case.applied(each), "ensures") for each in case.hypotheses)
    in_sight = {*case.pool.found, *(part for step in steps for part in walk(conjoin(step)))}
    for found in (each for each in case.terms if is_nonlinear(each.term)):
        match found.term:
            case Binary("/" | "%", whole, divisor) if case.words.kind_of(divisor) == "int":
                times, rest = _divided(whole, divisor, in_sight - {Binary("%", whole, divisor)})
                if times != ZERO:
                    call = stock_call(case, _LEMMA, found.place, whole, divisor, times, rest)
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
        case Binary("+" | "-" | "*" as sign, left, right):
            times, rest = _divided(left, divisor, in_sight)
            more, other = _divided(right, divisor, in_sight)
            if sign == "*":
                times = plus(Binary("*", times, right), Binary("*", rest, more))
            else:
                times = tidy(Binary(sign, times, more))
            return times, tidy(Binary(sign, rest, other))
    return ZERO, whole
