from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from lemmabot.dafny.syntax.parser import parse_expression as parse
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.logic.decide import entails, possible
from lemmabot.tactics.logic.ranges import nested_ranges
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.plans.facts import facts_of

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
POINTS = [{"x": x, "y": y} for x, y in product(range(-4, 5), repeat=2)]


def joined(parts, operators):
    return st.builds("({} {} {})".format, parts, st.sampled_from(operators), parts)


sums = st.recursive(
    st.sampled_from(["x", "y", "0", "1", "2"]),
    lambda parts: joined(parts, ["+", "-", "*"]),
    max_leaves=4,
)
formulas = st.recursive(
    joined(sums, ["<", "<=", "==", "!=", ">", ">="]),
    lambda parts: joined(parts, ["&&", "||"]),
    max_leaves=4,
)


def holds(formula, point):
    python = formula.replace("&&", "and").replace("||", "or")
    return eval(python, {"true": True, "false": False}, point)


@seeded
@given(formulas)
def test_simplifying_keeps_the_meaning(formula):
    simpler = show(simplify(parse(formula)))

    assert [holds(simpler, point) for point in POINTS] == [holds(formula, p) for p in POINTS]


@seeded
@given(formulas, formulas)
def test_nothing_that_can_happen_is_ruled_out(known, claim):
    can_happen = any(holds(known, point) and holds(claim, point) for point in POINTS)

    assert possible([parse(known)], parse(claim)) or not can_happen


def test_bounds_follow_through_equalities_lengths_and_halving():
    known = [parse("0 <= i < 2 * n"), parse("n == |s|")]

    assert entails(known, parse("i / 2 < |s| + |t|"))
    assert not entails(known, parse("i < |s|"))


def test_every_spelling_of_a_range_is_the_same_range():
    spellings = ["0 <= k < n", "k >= 0 && n > k", "-1 < k <= n - 1", "k + 1 <= n && 0 <= k"]

    found = {show(nested_ranges(["k"], conjuncts(parse(text)))[0][0].holds()) for text in spellings}

    assert found == {"0 <= k < n"}


def test_what_does_not_mention_the_unknown_becomes_a_guard():
    for text in ("n == 0 || r == 1", "r != 1 ==> n == 0", "if n != 0 then r == 1 else true"):
        facts = facts_of([parse(text)], {"r"}, set())

        assert [show(fact.formula) for fact in facts] == ["n != 0 ==> r == 1"]
