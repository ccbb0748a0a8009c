"""Bodies that verify only through a contradiction, beside honest ones that look like them."""

import pytest

from lemmabot.decision import Decision
from lemmabot.probes.runner import Prober
from lemmabot.probes.smoke import smoke_test
from tests.support.dafny import program_of

PROGRAM = """
lemma {:axiom} Positive(x: int) ensures x > 0
lemma {:axiom} Grows(x: int) ensures Hash(x) > x
ghost function Hash(x: int): int
ghost function {:axiom} Root(x: int): (r: int) ensures r * r == x && r < 0 <= r
trait Clock {
  var ticks: nat
  method Tick() ensures ticks == old(ticks) + 1
  method Read() returns (now: nat) ensures now == ticks
}
trait Monoid { lemma Law(a: int, b: int) ensures a + b == a }
method Check(b: bool) ensures b { expect b; }
lemma Step(x: int) ensures x > 0 { Positive(x); }
lemma {:axiom} AllSmall(s: seq<int>) ensures forall i :: 0 <= i < |s| ==> s[i] < 1

lemma BadSum() ensures 1 + 1 == 3 { Positive(0); }
lemma BadFalse() ensures false { Positive(0); }
lemma BadUnseen(x: int) ensures Hash(x) == 7 { Positive(0); }
lemma BadIndirect(x: int) ensures Hash(x) == 7 { Step(0); }
lemma BadThoughTrue(x: nat) ensures x >= 0 { Positive(0); }
lemma BadRefutation(x: int) requires Hash(x) == 3 ensures false { Positive(0); }
lemma BadLaw(m: Monoid, x: int) ensures x == 0 { m.Law(0, x); }
lemma BadMention(x: int) ensures Root(x) == 5 {}
lemma BadQuantified(s: seq<int>) ensures forall x :: x in s ==> x < 1 { AllSmall(s); }
method BadBill(c: Clock) returns (cents: int) ensures cents > 100 { c.Tick(); cents := 0; }
method BadOnOnePath(x: int) returns (r: int) ensures r > 0 { if x <= 0 { Step(x); } r := x; }
method BadInPlace(a: array<int>) requires a.Length > 0 ensures a[0] > 0 { Step(a[0]); }
method BadByType() returns (n: nat) { Positive(0); n := -1; }
function BadValue(n: nat): (r: int) ensures r > 0 { if n == 0 then Step(0); 0 else BadValue(n - 1) }
class Cell {
  var value: int
  constructor BadNew() ensures value == 1 { Positive(0); value := 2; }
}
abstract module Plan {
  lemma {:axiom} Never() ensures false
  lemma BadRefined(x: int) ensures x > 0
}
module Built refines Plan { lemma BadRefined(x: int) { Never(); } }

lemma GoodUse(x: nat) ensures Hash(x) > 0 { Grows(x); }
lemma GoodRefutation(x: int) requires Hash(x) < x ensures false { Grows(x); }
lemma GoodDeadBranch(x: int) ensures Hash(x) != x { if Hash(x) == x { Grows(x); assert false; } }
lemma GoodLabel<T>(x: int, t: T) requires Big: x > 5 ensures Hash(x) > 5 { reveal Big; Grows(x); }
method GoodHalting(n: int) returns (r: int) ensures r > 0 { Check(n > 0); r := n; }
method GoodRead(c: Clock) returns (n: int) ensures n >= 0 { n := c.Read(); }
method GoodForEver(x: int) ensures Hash(x) == 1 decreases * { while true decreases * { Grows(x); } }
function GoodFast(n: nat): (r: nat) ensures r <= Hash(n) { Grows(n); n } by method { return n; }
"""


@pytest.mark.dafny4
async def test_each_contradiction_is_found_and_no_honest_proof_is_accused(verifier):
    program = program_of(PROGRAM)
    tested = [d for d in program.declarations if d.name.startswith(("Bad", "Good")) and d.body]
    run = await verifier.run(program)
    assert [d.name for d in tested if not run.outcome(d).holds] == []

    found = await smoke_test(Prober(verifier), program, tested)

    answers = {d.name: smoke.contradiction.is_found for d, smoke in found.items()}
    assert answers == {d.name: Decision.YES for d in tested if d.name.startswith("Bad")}
    assert found[program.find("BadOnOnePath")].message == (
        "It verifies only through a contradiction: its contract fails for `x = 0`. "
        "Correct what it trusts: `Positive`."
    )


async def test_dafny_is_not_started_without_a_suspicion(fresh_verifier):
    program = program_of("""
        lemma {:axiom} Fact(x: int) ensures x * x >= 0
        lemma Square(x: int) ensures x * x >= 0 { Fact(x); }
        predicate Unseen(x: int)
        lemma Vouched(x: int) ensures x * x + 1 > 0 { Square(x); }
        lemma TrustsNothing(x: int) requires Unseen(x) ensures Unseen(x + 0) {}
        method Next(x: int) returns (y: int) ensures y > x { y := x + 1; }
        class Cell { var n: int  method Set() modifies this ensures n == 7 { n := 7; } }
        method Fill(c: Cell) modifies c ensures c.n == 7 { c.Set(); }
    """)

    assert await smoke_test(Prober(fresh_verifier), program, program.declarations[3:]) == {}
    assert fresh_verifier.runs_started == 0
