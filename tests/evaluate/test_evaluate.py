from fractions import Fraction

import pytest

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.syntax.parser import parse_expression
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.interpreter.operations import unary
from lemmabot.evaluate.values import Array, Instance, OutOfFuel, Undefined, Unknown, Unrefuted

SOURCE = """
module Lib {
  datatype Option<T> = None | Some(value: T) {
    predicate IsFailure() { None? }
    function PropagateFailure<U>(): Option<U> { None }
    function Extract(): T requires Some? { value }
  }
  function Twice(n: int): int { 2 * n }
}
abstract module Shape {
  function Side(): int
  function Area(): int { Side() * Side() }
}
module Square refines Shape { function Side(): int { 3 } }
module Main {
  import L = Lib
  import Square
  datatype List = Nil | Cons(head: int, tail: List)
  datatype Color = red | green
  datatype Point = Point(x: int, y: int)
  newtype byte = n: int | 0 <= n < 256
  const Limit := 4 * 5
  function Twice(n: int): int { n + n + 0 }
  function Length(l: List): nat { match l case Nil => 0 case Cons(_, t) => 1 + Length(t) }
  function Fib(n: nat): nat { if n < 2 then n else Fib(n - 1) + Fib(n - 2) }
  function Half(n: int): int requires n % 2 == 0 { n / 2 }
  function Next(o: L.Option<int>): L.Option<int> { var n :- o; L.Some(n + 1) }
  function Flip(b: bv8): bv8 { !b }
  function Apply(f: int -> int, n: int): int { f(n) }
  ghost function Total(s: set<int>): int {
    if s == {} then 0 else var x :| x in s; x + Total(s - {x})
  }
  ghost function Missing(n: int): int
  class Account {
    var balance: int
    predicate Rich() reads this { balance > Limit }
  }
  lemma Here() {}
}
"""

# Dafny proves each of these by itself, which one test has it do.
PLAIN = {
    "-7 / 2": "-4",
    "7 / -2": "-3",
    "-7 % -2": "1",
    "1.0 / 3.0": "(1.0 / 3.0)",
    "(-2.5).Floor": "-3",
    "5 as real / 2.0": "2.5",
    "'a' as int + 1": "98",
    "(98 as char)": "'b'",
    r'"a\"" + "\n"': r'"a\"\n"',
    "[1, 2, 3][1..][0 := 5]": "[5, 3]",
    "{3, 1} + {2} - {1}": "{2, 3}",
    "{1} !! {2} !! {1}": "false",
    "multiset([1, 1, 2])[1]": "2",
    "multiset{1, 1} - multiset{1}": "multiset{1}",
    "map[1 := 2][3 := 4] - {1}": "map[3 := 4]",
    "(1, true).1": "true",
    "Length(Cons(1, List.Nil))": "1",
    "Cons(1, Nil).tail.Nil?": "true",
    "Point(1, 2).(y := 5)": "Point(1, 5)",
    "Point(y := 1, x := 2).x": "2",
    "match green case red => 1 case green => 2": "2",
    "var (a, b) := (1, 2); a - b": "-1",
    "Limit + L.Twice(1) + Square.Area()": "31",
    "Next(L.Some(1))": "L.Option.Some(2)",
    "Next(L.None).None?": "true",
    "Flip(1) + 3": "1",
    "Apply(n => n + 1, 1) + Apply(Twice, 2)": "6",
    "seq(3, i => i * 2)": "[0, 2, 4]",
}
HARDER = {
    "[1] < [1, 0] && !([2] <= [3])": "true",
    "Fib(30)": "832040",
    "Total({1, 2, 4})": "7",
    "forall i, j :: 0 <= i < j < 3 ==> [1, 2, 3][i] < [1, 2, 3][j]": "true",
    "forall i, j :: 0 <= i < j < 3 ==> [1, 3, 2][i] < [1, 3, 2][j]": "false",
    "forall i: nat | i + 1 < 3 :: [1, 2, 3][i] < [1, 2, 3][i + 1]": "true",
    "forall x :: x in {2} <==> x in [1, 2] && x > 1": "true",
    "forall x :: x in {2} <==> exists i :: 0 <= i < 2 && [1, 2][i] == x": "false",
    "forall x <- [1, 2], y <- {x} :: x == y": "true",
    "forall c: Color :: c.red? || c.green?": "true",
    "forall s :: s <= {1, 2} ==> |s| < 3": "true",
    "exists d :: 2 <= d && d * d <= 49 && 49 % d == 0": "true",
    "exists k :: 8 == 2 * k": "true",
    "set i | 0 <= i < 5 && i % 2 == 0 :: i * i": "{0, 4, 16}",
    "map k | k in {1, 2} :: k + 1": "map[1 := 2, 2 := 3]",
    "Missing(1) > 0 && 1 > 2": "false",
}


@pytest.fixture(scope="module")
def evaluator():
    program = Program.of(SourceFile.from_text("a.dfy", SOURCE))
    return Evaluator(program, program.find("Here"))


@pytest.mark.parametrize(("term", "expected"), (PLAIN | HARDER).items())
def test_a_term_has_the_value_that_dafny_gives_it(evaluator, term, expected):
    assert evaluator.literal(evaluator.value(parse_expression(term), {})) == expected


@pytest.mark.dafny4
async def test_dafny_agrees_with_the_expected_values(verifier):
    claims = enumerate(f"({term}) == {value}" for term, value in PLAIN.items())
    lemmas = "".join(f"lemma Claim{number}() ensures {claim} {{}}\n" for number, claim in claims)
    text = SOURCE.replace("lemma Here() {}", lemmas)

    run = await verifier.run(Program.of(SourceFile.from_text("a.dfy", text)))

    assert not run.errors
    assert sum(name.startswith("Main.Claim") for name in run.rows) == len(PLAIN)


@pytest.mark.parametrize(
    ("term", "reason"),
    [
        ("[1][1]", Undefined),
        ("1 / 0", Undefined),
        ("Half(3)", Undefined),
        ("Fib(-1)", Undefined),
        ("Nil.head", Undefined),
        ("256 as byte", Undefined),
        ("map[1 := 1][2]", Undefined),
        ("Missing(1)", Unknown),
        ("Nowhere(1)", Unknown),
        ("var x :| x in {1, 2}; x", Unknown),
        ("1 << 2", Unknown),
        ("forall x: real :: 0.0 < x < 1.0 ==> false", Unknown),
        ("forall n :: n < 1000", Unrefuted),
        ("exists k :: 7 == 2 * k", Unrefuted),
        ("forall i :: 0 <= i < 1000000000 ==> i % 2 < 2", OutOfFuel),
        ("Fib(100000)", OutOfFuel),
    ],
)
def test_what_it_cannot_tell_is_never_guessed(evaluator, term, reason):
    with pytest.raises(Unknown) as raised:
        evaluator.value(parse_expression(term), {})

    assert type(raised.value) is reason


def test_old_reads_an_array_as_it_was(evaluator):
    a = Array.of([2, 1])
    swapped = parse_expression("a[0] == old(a[1]) && multiset(a[..]) == old(multiset(a[..]))")

    assert evaluator.holds(swapped, {"a": a}, {a: (1, 2)}) is True
    assert evaluator.holds(swapped, {"a": a}, {a: (1, 1)}) is False
    assert evaluator.holds(parse_expression("unchanged(a)"), {"a": a}, {a: (1, 2)}) is False


def test_a_member_reads_the_state_that_it_is_called_in(evaluator):
    account = Instance("Account", {"balance": 1}, evaluator.type("Account").symbol)
    became_rich = parse_expression("a.Rich() && !old(a.Rich())")

    assert evaluator.holds(became_rich, {"a": account}, {account: {"balance": 50}}) is True


def test_an_approximate_literal_has_no_exact_value():
    with pytest.raises(Unknown):
        unary("~", Fraction(1, 10))
