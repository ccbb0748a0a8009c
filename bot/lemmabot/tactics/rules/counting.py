"""Bound the size of a set comprehension by what its variable ranges over.

Dafny knows nothing about that size, so the bound comes with a small lemma that proves it.
"""

from collections.abc import Iterator

from lemmabot.dafny.syntax.nodes import Binary, MapComprehension, Member, Name, SetComprehension
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint, fact
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.ranges import membership, nested_ranges
from lemmabot.tactics.rules.collections import counted
from lemmabot.tactics.rules.stock import stock_call

_IN_A_RANGE = """\
lemma SizeInRange(members: set<int>, low: int, high: int)
  requires forall i :: i in members ==> low <= i < high
  ensures |members| <= if low < high then high - low else 0
  decreases high - low
{
  if low < high {
    SizeInRange(members - {low}, low + 1, high);
  } else {
    assert members == {};
  }
}"""
_IN_A_SEQUENCE = """\
lemma SizeInSequence<Item>(members: set<Item>, items: seq<Item>)
  requires forall x :: x in members ==> x in items
  ensures |members| <= |items|
{
  if items != [] {
    SizeInSequence(members - {items[0]}, items[1..]);
  } else {
    assert members == {};
  }
}"""


def size_bounds(case: Case) -> Iterator[Hint]:
    """Say that such a set holds its first candidate, and no more members than its source."""
    for whole, place in counted(case).items():
        made = case.words.unfolded(whole)
        if not isinstance(made, SetComprehension) or made.variables[1:]:
            continue
        name = made.variables[0].name
        limits = conjuncts(terms.binder_limits(made.variables, made.range))
        keys, member = whole, made.term or Name(name)
        if made.term:  # it is as large as the values of a map, which has no more than keys
            table = MapComprehension("map", made.variables, made.range, None, member)
            keys, inside = Member(table, "Keys"), place.binding(made.variables, made.range)
            yield fact(terms.equal(terms.at(table, Name(name)), member), inside)
            yield fact(terms.equal(whole, Member(table, "Values")), place)
        if (source := membership(name, limits)) and case.words.kind_of(source) == "seq":
            first = terms.at(source, terms.ZERO)
            call = stock_call(case, _IN_A_SEQUENCE, place, keys, source)
        elif found := nested_ranges([name], limits):
            (indices,), _ = found
            first = indices.low
            call = stock_call(case, _IN_A_RANGE, place, keys, indices.low, indices.high)
        else:
            continue
        tests = (substitute(each, {name: first}) for each in limits)
        others = (each for each in tests if not (source and each == Binary("in", first, source)))
        # Dafny reads `x in set y | P(y)` as `P(x)`, which says nothing of the set.
        is_held = Binary("<=", terms.singleton("set", substitute(member, {name: first})), whole)
        yield fact(is_held, place, *case.defined(first), *others)
        yield call
