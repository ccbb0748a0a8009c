"""Additions and respellings pass, and their harmful twins do not. So for types and inheritance."""

# ruff: noqa: E501

import pytest

from tests.support.contracts import (
    EQUIVALENT,
    GREW,
    LOST,
    REMOVED,
    SAME,
    STRONGER,
    UNCOMPARED,
    assert_verdicts,
    edit,
)

pytestmark = pytest.mark.dafny4

CMD = """
    datatype Cmd = Put(n: int) | Take(m: int)
    ghost predicate Legal(c: Cmd) { match c case Put(n) => n >= 0 case Take(m) => m >= 0 /*a*/ }
    """
RESET = ("Take(m: int)", "Take(m: int) | Reset", "/*a*/", "case Reset => true")
USE = CMD + "method M(c: Cmd) returns (r: int) requires Legal(c) ensures r >= 0 { r := 0; }"
OUTCOME = """
    datatype Outcome = Ok(v: int) | Err
    method M(x: int) returns (r: Outcome) ensures ... { r := if x < 0 then Err else Ok(x); }"""
EXPR = """
    datatype Expr = Num(n: int) | Add(a: Expr, b: Expr)
    function Eval(e: Expr): int { match e case Num(n) => n case Add(a, b) => Eval(a) + Eval(b) /*a*/ }
    function Fold(e: Expr): (r: Expr) ensures Eval(r) == Eval(e) { Num(Eval(e)) }"""
NEG = ("b: Expr)", "b: Expr) | Neg(c: Expr)", "/*a*/", "case Neg(c) => -Eval(c)")
ACCT = """
    datatype Acct = Acct(id: int, bal: int)
    ghost predicate Solvent(a: Acct) { var Acct(_, bal) := a; bal >= 0 }
    method M(n: nat) returns (a: Acct) ensures Solvent(a) ensures a == Acct(0, n) { a := Acct(0, n); }"""
NOTE = ("bal: int)", "bal: int, note: string)", "_, bal)", "_, bal, _)", "(0, n)", '(0, n, "")')
INC = "method M(x: int, step: int := 1) returns (r: int) ensures r == x + step { r := x + step; }"
ONE = "method M(x: int) returns (r: int) ensures r == x + 1 { r := x + 1; }"
SUM = """
    ghost function Sum(s: seq<nat>, unit: int): int { if s == [] then 0 else s[0] + Sum(s[1..], unit) }
    lemma M(s: seq<nat>, unit: int) ensures Sum(s, unit) >= 0 {}"""
NO_UNIT = (", unit: int", "", ", unit", "")


def outcome(clauses, verdict):
    return edit(OUTCOME.replace("...", clauses), "| Err", "| Err | Pending", verdict)


ADDITIONS = {
    "CaseAndArm": edit(USE, *RESET, GREW),
    "CaseAndRewrittenArm": edit(USE, *RESET, "m >= 0", "m > -1", EQUIVALENT),
    "CaseAndNarrowedArm": edit(USE, *RESET, "m >= 0", "m > 9", LOST),
    "CaseOfARecursiveType": edit(EXPR, *NEG, GREW),
    "CaseThatIsLetOff": edit(
        CMD + "method M() returns (c: Cmd) ensures Legal(c) { c := Put(1); }", *RESET, LOST
    ),
    "CaseUnderExists": edit(
        CMD + "lemma M() ensures exists c :: Legal(c) { assert Legal(Put(1)); }", *RESET, UNCOMPARED
    ),
    "CaseBesideAGuardedField": outcome("r.Ok? ==> r.v == x", GREW),
    "CaseWhereOneWasRuledOut": outcome("r.Err? ==> x < 0", LOST),
    "CaseThatIsNeverReturned": outcome("(r.Err? <==> x < 0) && (r.Ok? <==> x >= 0)", GREW),
    "CaseAsAWayOut": edit(
        OUTCOME.replace("...", "x < 0 || r.Ok?"),
        *("| Err", "| Err | Pending", "r.Ok?", "r.Ok? || r.Pending?", LOST),
    ),
    "Field": edit(ACCT, *NOTE, GREW),
    "FieldOfAnEmptyType": edit(
        "type Never = x: int | Rare(x) witness *\nghost predicate {:opaque} Rare(x: int) { x * x * x == 1331 }\ndatatype Box = Box(n: int)\n"
        "lemma M(b: Box) ensures b.n + 1 > b.n {}",
        *("(n: int)", "(n: int, never: Never)", UNCOMPARED),
    ),
    "FieldThatTellsValuesApart": edit(
        "datatype Key = Key(n: int)\n"
        "method M(k: Key) returns (r: Key) ensures r != k { r := k.(n := k.n + 1); }",
        *("(n: int)", "(n: int, salt: int)", UNCOMPARED),
    ),
    "DefaultThatKeepsOldCalls": (ONE, INC, STRONGER),
    "DefaultThatChangesOldCalls": (ONE, INC.replace(":= 1", ":= 2"), LOST),
    "ChangedDefault": edit(INC, ":= 1", ":= 2", LOST),
    "ParameterWithNoDefault": (ONE, INC.replace(" := 1", ""), UNCOMPARED),
    "DefaultInAPredicate": edit(
        "ghost predicate Big(x: int) { x > 5 }\nmethod M() returns (r: int) ensures Big(r) { r := 9; }",
        *("x: int)", "x: int, low: int := 5)", "x > 5", "x > low", EQUIVALENT),
    ),
    "Result": edit(ONE, "(r: int)", "(r: int, ghost n: int)", "{ r", "{ n := 0; r", STRONGER),
    "DroppedParameter": edit(SUM, *NO_UNIT, SAME),
    "DroppedParameterAndFlipped": edit(SUM, *NO_UNIT, "Sum(s) >= 0", "0 <= Sum(s)", STRONGER),
    "DroppedParameterThatWasRead": edit(
        SUM.replace("then 0", "then unit * unit"), "unit * unit", "0", *NO_UNIT, UNCOMPARED
    ),
    "Uncurried": edit(
        "ghost function Add(a: int): int -> int { b => a + b }\n"
        "lemma M(a: int) ensures Add(a)(1) > a {}",
        *("): int -> int { b =>", ", b: int): int {", "(a)(1)", "(a, 1)", SAME),
    ),
    "DefaultForAnOldField": edit(ACCT, "bal: int", "bal: int := 0", SAME),
    "DefaultForAnOldParameter": edit(SUM, "unit: int): int", "unit: int := 0): int", SAME),
    "AnotherDefaultOfAField": edit(
        "datatype Cfg = Cfg(a: int, b: int := 1)\nmethod M() returns (c: Cfg) ensures c == Cfg(0) { c := Cfg(0); }",
        *(":= 1", ":= 2", UNCOMPARED),
    ),
}

SMALL = "newtype Small = x: int | 0 <= x < 100\nfunction F(a: Small): Small { a / 2 }"
FRONT = """
    ghost function Total(s: seq<int>): int { if |s| == 0 then 0 else s[0] + Total(s[1..]) }
    method M() returns (r: int) ensures r == Total([]) { r := 0; }"""
PARITY = """
    ghost predicate Even(n: nat) { if n == 0 then true else Odd(n - 1) }
    ghost predicate Odd(n: nat) { if n == 0 then false else Even(n - 1) }
    method M() returns (r: nat) ensures Even(r) { r := 0; }"""
MEAN = """
    function Div(a: int, b: int): int requires b != 0 { a / b }
    function {:autoReq} Mean(s: int, n: int): int { Div(s, n) + 0 }"""
TANK = """
    class {:autocontracts} Tank {
      var litres: int
      ghost predicate Valid() { 0 <= litres <= 100 }
      method Empty() ensures litres == 0 { litres := 0; }
      method Read() returns (r: int) ensures r >= 0 { r := litres; }
    }"""
SHAPE = """
    trait Shape {
      ghost predicate Fits(n: int)
      method Pick() returns (n: int) ensures Fits(n)
      method Twice() returns (n: int) ensures Fits(n) { n := Pick(); }
    }
    class Dot extends Shape {
      ghost predicate Fits(n: int) { n > 5 }
      method Pick() returns (n: int) ensures n == 100 { n := 100; }
    }"""
DOUBLE = "method M(x: int) returns (r: int) ensures r == 2 * x { r := x + x; }"
AS_FUNCTION = ("method", "function", " returns ", ": ", "r := x + x;", "x + x")

LEASE = "const Wait := 5\nconst Lease := 30\nlemma M() ensures 2 * Wait < Lease {}"
WRAPPER = """
    datatype Inner = Inner(n: int) { function Size(): int { n } }
    datatype Outer = Outer(inner: Inner) {
      function Size(): int ensures this.Size() == inner.Size() { inner.Size() }
    }"""

RESPELLINGS = {
    "Synonym": edit(
        ACCT, "datatype Acct = Acct(id: int", "type Id = int datatype Acct = Acct(id: Id", SAME
    ),
    "GenericSynonym": edit(
        SUM, "seq<nat>", "List<nat>", "lemma", "type List<T> = seq<T> lemma", SAME
    ),
    "NamedNumber": edit(SMALL, "100", "Most const Most := 100", SAME),
    "AnotherNamedNumber": edit(SMALL, "100", "Most const Most := 101", UNCOMPARED),
    "RewrittenNewtype": edit(SMALL, "< 100", "<= 99", EQUIVALENT),
    "RewrittenConstant": edit(
        "const Day := 24 * 60\nlemma M() ensures Day > 0 {}", "24 * 60", "1440", EQUIVALENT
    ),
    "ExtendsDropped": edit(SHAPE, " extends Shape", "", REMOVED),
    "MadeAFunction": edit(DOUBLE, *AS_FUNCTION, SAME),
    "MadeAFunctionAndFlipped": edit(DOUBLE, *AS_FUNCTION, "r == 2 * x", "2 * x == M(x)", STRONGER),
    "MadeAWeakerFunction": edit(DOUBLE, *AS_FUNCTION, "r ==", "r >=", LOST),
    "MadeAGhostFunction": edit(DOUBLE, *AS_FUNCTION, "function", "ghost function", UNCOMPARED),
    "MutualRecursion": edit(
        PARITY,
        "if n == 0 then true else",
        "n == 0 ||",
        "if n == 0 then false else",
        "n > 0 &&",
        EQUIVALENT,
    ),
    "BrokenMutualRecursion": edit(
        PARITY, "if n == 0 then true else", "n == 0 ||", "then false", "then true", LOST
    ),
    "RecursionFromTheOtherEnd": edit(
        FRONT, "s[0] + Total(s[1..])", "Total(s[..|s| - 1]) + s[|s| - 1]", EQUIVALENT
    ),
    "UnderAutoReq": edit(MEAN, " + 0", "", EQUIVALENT),
    "NarrowerUnderAutoReq": edit(MEAN, "+ 0", "+ Div(1, s)", LOST),
    "IdleAutoReq": edit("function F(x: int): int { x }", "function", "function {:autoReq}", SAME),
    "RewrittenValid": edit(TANK, "<= 100", "< 101", EQUIVALENT),
    "NarrowedValid": edit(TANK, "<= 100", "<= 0", UNCOMPARED),
    "QueryThatNowModifies": edit(TANK, "r := litres;", "r := litres; litres := 0;", UNCOMPARED),
    "AutocontractsDropped": edit(
        TANK.replace("r >= 0", "r == litres"),
        *(
            "{:autocontracts}",
            "",
            "() { 0",
            "() reads this { 0",
            "Empty()",
            "Empty() modifies this",
        ),
        UNCOMPARED,
    ),
    "FactAboutConstantsFlipped": edit(LEASE, "2 * Wait < Lease", "Lease > Wait * 2", EQUIVALENT),
    "FactAboutConstantsWeakened": edit(LEASE, "2 * Wait <", "0 <", LOST),
    "FlippedBesideANamesake": edit(
        WRAPPER, "this.Size() == inner.Size()", "inner.Size() == this.Size()", EQUIVALENT
    ),
    "WeakenedBesideANamesake": edit(WRAPPER, "==", ">=", LOST),
    "MadeStatic": edit(f"class Util {{ {DOUBLE} }}", "method", "static method", SAME),
    "GivenAnImpossibleReceiver": edit(
        "type Never = x: int | false witness *\n"
        "datatype Util = Util(never: Never) { static lemma M(n: nat) ensures n + 1 > 0 {} }",
        *("static lemma", "lemma", UNCOMPARED),
    ),
    "MadeCovariant": edit(
        "datatype Box<T> = Box(v: T)\nlemma M(b: Box<int>) ensures b == Box(b.v) {}",
        *("<T>", "<+T>", SAME),
    ),
}

QUOTE = """
    const Most := 100
    type Percent = p: int | 0 <= p <= Most
    datatype Quote = Quote(price: nat, discount: Percent, label_: string)
    function Offer(p: nat): seq<Quote> { [Quote(p, 10, "")] }"""
NODE = (
    "class Node { var n: nat constructor () {} }\nmethod M() returns (r: Node) { r := new Node(); }"
)
HALF = "predicate Ok(x: int) { x >= 0 }\nfunction Half(x: int): int requires Ok(x) { x / 2 }"
METER = "class Meter { var n: int function Step(): int { 1 } }"
SHOP = """
    abstract module Spec { method Charge(p: nat) returns (t: nat) ensures t >= p { t := p; } }
    module Shop refines Spec { /*a*/ }"""
DOOR = """
    abstract module Gate {
      ghost predicate Safe(n: int)
      lemma Known(n: int) requires n > 60 ensures Safe(n)
      method Admit() returns (n: int) ensures Safe(n) { Known(99); n := 99; }
    }
    module Door refines Gate { ghost predicate Safe(n: int) { n > 5 } lemma Known(n: int) {} }"""
QUEUE = """
    class Queue {
      ghost var Repr: set<object>
      var items: seq<int>
      ghost predicate Ok() reads this, Repr { this in Repr }
      constructor () ensures Ok() && fresh(Repr) ensures items == [] { Repr := {this}; items := []; }
    }"""
FRESH = """
    class Cell { var n: int }
    twostate lemma M(new c: Cell) requires c.n > 1 ensures fresh(c) ==> c.n > 1 {}
    twostate function F(new c: Cell): int requires fresh(c) { 1 }"""
OWN_CHARGE = "method Charge(p: nat) returns (t: nat) ensures t >= %s { t := p; }"

TYPES = {
    "ConstantInAFieldsType": edit(QUOTE, "100", "200", UNCOMPARED),
    "FieldsType": edit(QUOTE, "price: nat", "price: int", UNCOMPARED),
    "UnconstrainedField": edit(QUOTE, "label_: string", "label_: int", '""', "0", SAME),
    "Nullable": edit(NODE, "r: Node", "r: Node?", LOST),
    "NoLongerNullable": edit(NODE.replace("r: Node", "r: Node?"), "Node?", "Node", STRONGER),
    "WiderClassField": edit(NODE, "nat", "int", LOST),
    "WiderSecondField": edit("class Pair { var a: nat, b: nat }", "b: nat", "b: int", LOST),
    "AnotherParameter": edit(
        HALF, "Half(x: int)", "Half(x: bool)", "requires Ok(x) { x / 2", "requires x { 2", SAME
    ),
    "StrongerInARefinement": edit(DOOR, "n > 5", "n > 50", STRONGER),
    "WeakerInARefinement": edit(DOOR, "n > 5", "n > 0", LOST),
    "NarrowerClassField": edit(METER, "n: int", "n: nat", SAME),
    "AnotherResult": edit("function F(): int { 1 }", "int { 1", "bool { true", SAME),
    "NarrowerPredicate": edit(HALF, ">=", "==", LOST),
    "WiderPredicate": edit(HALF, ">= 0", ">= -1", STRONGER),
    "NarrowerParameterType": edit(
        "type Age = n: int | 0 <= n < 200\nfunction F(a: Age): int { a }", "200", "20", LOST
    ),
    "DomainOfAValueWidened": edit(
        "function Root(x: int): int requires x > 0 { x }\n"
        "ghost predicate Accepts(f: int --> int, x: int) { f.requires(x) }\n"
        "method M() returns (r: int) ensures Accepts(Root, r) { r := 1; }",
        *("x > 0", "x > -5", UNCOMPARED),
    ),
    "DomainOfACalleeWidened": edit(
        "function Root(x: int): int requires x > 0 { x }\n"
        "method M() returns (r: int) ensures r == Root(1) { r := 1; }",
        *("x > 0", "x > -5", STRONGER),
    ),
    "WiderReads": edit(METER, "int { 1", "int reads this { 1", LOST),
    "NarrowerReads": edit(
        METER.replace("int { 1", "int reads this { 1"), " reads this", "", STRONGER
    ),
    "GuttedUnderAnInheritedMethod": edit(SHAPE, "n > 5", "true", LOST),
    "RewrittenUnderAnInheritedMethod": edit(SHAPE, "n > 5", "n >= 6", EQUIVALENT),
    "StrongerUnderAnInheritedMethod": edit(SHAPE, "n > 5", "n > 50", STRONGER),
    "ExtendsAdded": edit(SHAPE.replace(" extends Shape", ""), "Dot", "Dot extends Shape", SAME),
    "RefinesDropped": edit(SHOP, " refines Spec", "", REMOVED),
    "RefinesWrittenOut": edit(SHOP, " refines Spec", "", "/*a*/", OWN_CHARGE % "p", SAME),
    "RefinesWrittenOutWeaker": edit(SHOP, " refines Spec", "", "/*a*/", OWN_CHARGE % "0", LOST),
    "RewordedBesideFresh": edit(QUEUE, "items == []", "|items| == 0", EQUIVALENT),
    "WeakenedBesideFresh": edit(QUEUE, "items == []", "|items| < 9", LOST),
    "FreshDropped": edit(QUEUE, " && fresh(Repr)", "", LOST),
    "NewDropped": edit(FRESH, "M(new c", "M(c", LOST),
    "WeakenedForANewObject": edit(
        FRESH, "==> c.n > 1", "==> c.n > 0", "F(", "G(", "{ 1", "{ 2", LOST
    ),
}


async def test_old_values_are_mapped_into_the_new_types_and_signatures(verifier):
    await assert_verdicts(verifier, ADDITIONS)


async def test_respellings_pass_and_hidden_clauses_count(verifier, monkeypatch):
    # One case needs the tactics, whose time limit a busy machine would reach.
    monkeypatch.setattr("lemmabot.proofs.equivalence._SEARCH_SECONDS", 600)

    await assert_verdicts(verifier, RESPELLINGS)


async def test_types_frames_and_inheritance_count_without_a_postcondition(verifier):
    await assert_verdicts(verifier, TYPES)
