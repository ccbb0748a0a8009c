import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.operators import LEVELS
from lemmabot.dafny.syntax.parser import parse_block, parse_expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts, rewrite

NAMES = st.sampled_from("xyz").map(nodes.Name)
BOUND = st.sampled_from("xyz").map(lambda name: (nodes.Variable(name),))
OPERATORS = st.sampled_from([operator for operator in LEVELS if operator not in ("as", "is")])


def larger(part):
    several = st.lists(part, max_size=2).map(tuple)
    optional = st.none() | part
    return st.one_of(
        st.builds(nodes.Binary, OPERATORS, part, part),
        st.builds(nodes.Unary, st.sampled_from("-!"), part),
        st.builds(nodes.Chain, st.tuples(part, part, part), st.just(("<=", "<"))),
        st.builds(nodes.Conversion, st.just("as"), part, st.just(nodes.NamedType("int"))),
        st.builds(nodes.Cardinality, part),
        st.builds(nodes.Call, part, several),
        st.builds(nodes.Slice, part, optional, optional),
        st.builds(nodes.IndexUpdate, part, part, part),
        st.builds(nodes.Display, st.just("set"), several),
        st.builds(nodes.Conditional, part, part, part),
        st.builds(nodes.Quantifier, st.just("forall"), BOUND, optional, part),
        st.builds(nodes.SetComprehension, st.just("set"), BOUND, part, optional),
        st.builds(nodes.MapComprehension, st.just("map"), BOUND, part, optional, part),
        st.builds(nodes.Lambda, BOUND, part),
        st.builds(nodes.Let, BOUND, st.just(":="), st.tuples(part), part),
    )


EXPRESSIONS = st.recursive(NAMES, larger, max_leaves=8)


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_any_tree_prints_as_text_that_parses_back_to_it(tree):
    assert parse_expression(show(tree)) == tree


@given(EXPRESSIONS, EXPRESSIONS)
def test_substitution_never_captures_a_variable(tree, value):
    free = free_variables(tree)
    brought = free_variables(value) if "x" in free else set()

    assert free_variables(substitute(tree, {"x": value})) == (free - {"x"}) | brought


@pytest.mark.parametrize(
    ("text", "free"),
    [
        ("forall x <- x, y <- F(x) | x < y :: z", "x F z"),
        ("var x := x; x + y", "x y"),
        ("var x :| P(x); x", "P"),
        ("match t case Node(a, Leaf) => a + b", "t b"),
        ("if x :| P(x) then x else y", "P y"),
        ("assert p by { L(k); var k := 1; var j := k; M(j); } a.b", "p L k M a"),
    ],
)
def test_free_variables_respect_scopes(text, free):
    assert free_variables(parse_expression(text)) == set(free.split())


def test_substitution_is_simultaneous_and_renames_only_what_would_capture():
    tree = parse_expression("a < b && forall i, j :: s[i] < a + j")
    replacements = {"a": parse_expression("i + b"), "b": nodes.Name("a")}

    assert show(substitute(tree, replacements)) == "i + b < a && forall i1, j :: s[i1] < i + b + j"


def test_conjuncts_split_chains_but_not_disjointness():
    parts = conjuncts(parse_expression("0 <= i < n && (p && a !! b !! c)"))

    assert list(map(show, parts)) == ["0 <= i", "i < n", "p", "a !! b !! c"]


def test_a_rewrite_reaches_into_statements():
    def without_old(node):
        return node.value if isinstance(node, nodes.Old) else node

    block = rewrite(parse_block("{ if p { x := old(y) + 1; } }"), without_old)

    assert block == parse_block("{ if p { x := y + 1; } }")
