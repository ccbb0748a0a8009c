import pytest

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Chain, Name
from lemmabot.dafny.syntax.parser import (
    ParseError,
    parse_block,
    parse_clauses,
    parse_expression,
    parse_type,
)
from lemmabot.dafny.syntax.printer import show


@pytest.mark.parametrize(
    ("text", "grouped"),
    [
        ("a + b * c - d", "(a + (b * c)) - d"),
        ("a ==> b ==> c", "a ==> (b ==> c)"),
        ("a <== b <== c", "(a <== b) <== c"),
        ("a <==> b ==> c && d", "a <==> (b ==> (c && d))"),
        ("&& a && b", "a && b"),
        ("a * b & c", "a * (b & c)"),
        ("-a as int + b", "((-a) as int) + b"),
        ("a << 1 + b >> c", "(a << (1 + b)) >> c"),
        ("a <-b", "a < (-b)"),
        ("!a in s", "(!a) in s"),
        ("a && forall x :: p ==> q", "a && (forall x :: (p ==> q))"),
        ("if a then b else c + d", "if a then b else (c + d)"),
        ("|s| + |t|", "(|s|) + (|t|)"),
        ("F(a < b, c > d)", "F((a < b), (c > d))"),
        ("F(set x | P(x), y)", "F((set x | P(x)), y)"),
        ("match a case A => match b case B => 1 case C => 2",
         "match a { case A => match b { case B => 1 case C => 2 } }"),
        ("p.0.1", "(p.0).1"),
        ("\u2200 x \u2022 x \u2264 y \u2227 p", "forall x :: x <= y && p"),
    ],
)  # fmt: skip
def test_expressions_group_as_in_dafny(text, grouped):
    assert parse_expression(text) == parse_expression(grouped)


def test_comparisons_chain():
    a, b, c = map(Name, "abc")

    assert parse_expression("a <= b < c") == Chain((a, b, c), ("<=", "<"))
    assert parse_expression("(a <= b) == c") == Binary("==", Binary("<=", a, b), c)


@pytest.mark.parametrize(
    "text",
    [
        "(a - (b - c)) * -(-d) / 0x1F % 1.5",
        "(a ==> b) ==> (c || d) && e !in f && g !! h !! i",
        "(if a then b else c) + 1 == var x, (y, Some(z)) := 1, p; x",
        "(forall x: nat, y <- s {:trigger F(x)} | x < y :: p) || exists z :: q",
        "|set x | x in s| + | set x | x < |t| | + |map x | x in s :: x + 1 := x|",
        "iset{1} + multiset{'a'} + multiset(s) + {} + [] + map[1 := \"a\"] + imap[]",
        "s[1..][..2][..][i := 1][1 : 2 :][i, j].(x := 1, y := 2).Length",
        "old@L(x.f) == old(y) && fresh(z) && unchanged(this`f, `g) && allocated(a)",
        "F<int, seq<T>>(x := 1) + G@L(2) + P#[k](3) + seq<int>(n, i => i)[0]",
        "((x: int) reads a requires x > 0 => x)(1) is Module.Tree<T>",
        "match t { case Node(_, Leaf, -1) | (a, b) => 1 case other: T => 2 }",
        "assert p by { L(); } calc == { a; { L(); } b; } reveal F(); (L(x); 1)",
        "var x :| x in s; var y :- Get(); :- Check(); ghost var z := 1; z",
        "if x :| P(x) then (ghost 1, ()) else a ==#[k] b",
        "(a, b decreases to c, d)",
        "x + ~0.1 < -(~2.5e-3)",
    ],
)
def test_an_expression_prints_as_it_was_written(text):
    assert show(parse_expression(text)) == text


@pytest.mark.parametrize(
    "text", ["map<int, seq<set<T>>>", "(int, ghost T) -> () ~> ((a, b)) --> array2?<M.T>"]
)
def test_a_type_prints_as_it_was_written(text):
    assert show(parse_type(text)) == text


STATEMENTS = """\
{
  var a, b: int := new int[n](i => 0), *;
  ghost var c :| assume c > 0;
  var o, d := new C.Init(1), new [][1, 2];
  x, a[0] :- expect M(1);
  :- (assert 1_0: p; r);
  M(x) by {
    assert L: p;
  }
  label outer:
  while i < n
    invariant i in {0}
    decreases n - i, *
    modifies a
  {
    for j := n downto 0 {
      continue outer;
    }
    break break;
  }
  while
    decreases n
  {
    case n > 0 =>
      n := n - 1;
  }
  if y :| P(y) {
    return y, 1;
  } else if * {
    print "a", 'b';
  } else {
    expect p, "why";
  }
  match t {
    case Leaf =>
    case Node(l, r) =>
      hide *;
  }
  forall k | 0 <= k < n
    ensures P(k)
  {
    modify a, this`f;
  }
  calc <= {
    a;
  <
    {
      L();
    }
    ({b});
  }
  opaque
    ensures p
  {
    new;
  }
}"""


def test_statements_print_as_they_were_written():
    assert show(parse_block(STATEMENTS)) == STATEMENTS


@pytest.mark.parametrize(
    ("loop", "has_body"),
    [
        ("while x in {}", False),
        ("while x in {} {}", True),
        ("while p invariant 0 < |s| {}", True),
        ("while p invariant s == t | {}", False),
        ("while p invariant match x {}", False),
        ("while p invariant match x case A => q {}", True),
        ("while p invariant s == multiset {}", False),
        ("while p invariant assert q by {} q", False),
        ("while p invariant F<T> {}", True),
        ("while p decreases * {}", True),
    ],
)
def test_braces_are_a_body_only_where_no_expression_takes_them(loop, has_body):
    (statement,) = parse_block(f"{{ {loop} }}").statements

    assert (statement.body is not None) == has_body


def test_a_clause_ends_where_the_next_begins():
    clauses = parse_clauses(
        "requires p reads f.reads(x), `g; requires L: q ensures F(x); decreases to - 1"
        " reads **, (() => {o})"
    )

    assert [show(clause) for clause in clauses] == [
        "requires p",
        "reads f.reads(x), `g",
        "requires L: q",
        "ensures F(x)",
        "decreases to - 1",
        "reads **, (() => {o})",
    ]


def test_a_node_knows_its_place():
    text = "(a + b) * F(c)"
    tree = parse_expression(text)

    places = [text[node.start : node.end] for node in (tree, tree.left, tree.right)]

    assert places == [text, "a + b", "F(c)"]
    assert isinstance(tree.right, nodes.Call)


@pytest.mark.parametrize(
    ("text", "message", "offset"),
    [
        ("", "expected an expression, but found nothing more", 0),
        ("a +", "expected an expression, but found nothing more", 3),
        ("a b", "expected nothing more, but found `b`", 2),
        ("a && b || c", "parentheses, to tell `&&` from `||`", 7),
        ("assert p by { (x < 1) := a; } 0", "expected a statement", 14),
        ("match expect {}", "expected `;` or `by`", 15),
        ("if a then b", "expected `else`", 11),
        ('"open', "not a word or sign of Dafny", 0),
        ("\u00b2", "not a word or sign of Dafny", 0),
    ],
)
def test_what_cannot_be_read_is_refused_at_its_place(text, message, offset):
    with pytest.raises(ParseError) as caught:
        parse_expression(text)

    assert message in str(caught.value)
    assert caught.value.offset == offset


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000 + "a" + ")" * 5000,
        "-" * 5000 + "a",
        "a" + " + a" * 5000,
        "a" + ".b" * 5000,
        "a ==> " * 5000 + "a",
        "L(); " * 5000 + "a",
        "assert p by { assert " * 5000,
        "match a case " + "(" * 5000,
        "a as " + "(" * 5000,
    ],
    ids=lambda text: text[:12],
)
def test_excessive_nesting_is_refused_by_name(text):
    with pytest.raises(ParseError, match="more than 400 levels"):
        parse_expression(text)


def test_a_long_chain_of_cases_is_within_the_limit():
    text = "if a then 1 else " * 350 + "0"

    assert parse_expression(show(parse_expression(text))) == parse_expression(text)
