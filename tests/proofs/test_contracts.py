"""What a change did to each contract. A case is the base, the head and the verdict."""

import pytest

from lemmabot.findings import Weight
from tests.support.contracts import (
    EQUIVALENT,
    LOST,
    SAME,
    STRONGER,
    UNCOMPARED,
    assert_verdicts,
    edit,
)
from tests.support.dafny import with_ghost_functions
from tests.support.proofs import check, summary

MAX = "method M(a: int, b: int) returns (r: int) ensures r >= a ensures r >= b { r := if a < b then b else a; }"  # noqa: E501
CELL = """
    class Cell {
      var x: int
      var y: int
      method M(other: Cell) modifies this ensures x == old(x) + 1 { x := x + 1; }
    }"""
BOX = """
    class Box {
      var n: int
      constructor (k: nat) ensures n == k { n := k; }
    }"""
GOOD = """
    predicate Good(x: int) { x > 5 }
    method M() returns (r: int) ensures Good(r) { r := 100; }"""
LIMIT = "const Limit := 10\nmethod M() returns (r: int) ensures r < Limit { r := 0; }"
SMALL = "type Small = x: int | 0 <= x < 10\n"
SUM = """
    function Sum(s: seq<nat>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
    lemma M(s: seq<nat>) ensures Sum(s) >= 0 { if s != [] { M(s[1..]); } }"""
TWICE = (
    "function Twice(x: int): int { x + x }\nlemma M(x: int) requires x > 0 ensures Twice(x) > x {}"
)
ALL = "method M(s: seq<int>) requires forall i :: 0 <= i < |s| ==> s[i] > 0 ensures true {}"
SHAPE = """
    trait Shape {
      function Area(): int ensures Area() >= 0 && Area() < 9
      method Grow() returns (r: int) ensures r > 1
    }
    class Dot extends Shape {
      function Area(): int ensures Area() == 0 { 0 }
      method Grow() returns (r: int) ensures r == 2 { r := 2; }
    }"""
TWINS = """
    module A { predicate P(x: int) { x > 0 } }
    module B { predicate P(x: int) { x < 9 } }
    import X = A
    import Y = B
    method M(x: int) returns (r: int) requires X.P(x) ensures Y.P(r) { r := 1; }"""
COLOUR = (
    "datatype Colour = Red | Green\nmethod M() returns (c: Colour) ensures c == Red { c := Red; }"
)
PAIR = """
    datatype Pair = Two(first: int, second: bool)
    method M() returns (p: Pair) ensures p.first > 0 { p := Two(1, true); }"""
HIDDEN = "predicate P(x: int) { x > 5 }\nclass C { method M() returns (r: int) ensures P(r) { r := 6; } }"  # noqa: E501

CLAUSES = {
    "Reordered": edit(MAX, "ensures r >= a ensures r >= b", "ensures (r >= b) && r >= a;", SAME),
    "RenamedParameter": (
        MAX,
        MAX.replace(" a ", " z ").replace("(a", "(z").replace(" a;", " z;"),
        SAME,
    ),
    "RenamedBoundVariable": (ALL, ALL.replace(" i ", " k ").replace("[i]", "[k]"), SAME),
    "RenamedDestructor": edit(PAIR, "first", "left", SAME),
    "NamesakeOfThatDestructor": edit(PAIR, "p.first > 0", "0 < p.first", EQUIVALENT),
    "Flipped": edit(MAX, "r >= a", "a <= r", EQUIVALENT),
    "AddedPostcondition": edit(MAX, "r >= b", "r >= b ensures r == a || r == b", STRONGER),
    "DroppedPostcondition": edit(MAX, "ensures r >= b", "", LOST),
    "AddedPrecondition": edit(MAX, "ensures r >= a", "requires a > 0 ensures r >= a", LOST),
    "NarrowedParameter": edit(MAX, "a: int", "a: nat", LOST),
    "AddedParameter": edit(MAX, "b: int", "b: int, c: int", SAME),
    "WiderResult": edit("method M() returns (r: nat) { r := 0; }", "nat", "int", LOST),
    "MadeGhost": edit(MAX, "method", "ghost method", UNCOMPARED),
    "WiderFrame": edit(CELL, "modifies this", "modifies this, other", LOST),
    "NarrowerFrame": edit(CELL, "modifies this", "modifies this`x", STRONGER),
    "WeakerConstructor": edit(BOX, "n == k", "n >= 0", LOST),
    "StricterFunction": edit(
        "function F(x: int): int { x }", "int {", "int requires x > 0 {", LOST
    ),
    "FunctionInATrait": edit(SHAPE, "Area() >= 0", "0 <= Area()", EQUIVALENT),
    "MethodInATrait": edit(SHAPE, "r > 1", "r >= 2", EQUIVALENT),
}
FOUNDATIONS = {
    "WeakerPredicate": edit(GOOD, "x > 5", "x > 0", LOST),
    "StrongerPredicate": edit(GOOD, "x > 5", "x > 50", STRONGER),
    "RewrittenPredicate": edit(GOOD, "x > 5", "6 <= x", EQUIVALENT),
    "RewrittenOpaquePredicate": edit(
        GOOD.replace("predicate", "predicate {:opaque}").replace(
            "r := 100;", "reveal Good(); r := 9;"
        ),
        *("x > 5", "6 <= x", EQUIVALENT),
    ),
    "RenamedPredicate": edit(GOOD, "Good", "Fine", SAME),
    "ContractOfThePredicate": edit(
        GOOD, "{ x > 5 }", "ensures Good(x) ==> x > 0 { x > 5 }", STRONGER
    ),
    "RenamedConstant": edit(LIMIT, "Limit", "Most", SAME),
    "RenamedType": edit(SMALL + "method M() returns (r: Small) { r := 0; }", "Small", "Tiny", SAME),
    "RenamedField": (CELL, CELL.replace("x", "count"), SAME),
    "AnotherField": (
        CELL,
        CELL.replace("x == old(x) + 1 { x := x", "y == old(y) + 1 { y := y"),
        LOST,
    ),
    "ReorderedCases": edit(COLOUR, "Red | Green", "Green | Red", SAME),
    "RenamedCase": edit(COLOUR, "Red", "Crimson", SAME),
    "SwappedCases": (
        COLOUR,
        COLOUR.replace("Red | Green", "Green | Red").replace("= Red", "= Green"),
        LOST,
    ),
    "RaisedConstant": edit(LIMIT, "10", "20", LOST),
    "LoweredConstant": edit(LIMIT, "10", "5", STRONGER),
    "WiderResultType": edit(SMALL + "method M() returns (r: Small) { r := 0; }", "10", "99", LOST),
    "WiderParameterType": edit(SMALL + "method M(a: Small) ensures true {}", "10", "99", STRONGER),
    "Shadowed": edit(HIDDEN, "class C {", "class C { predicate P(x: int) { true }", LOST),
    "ShadowedAndDropped": (
        HIDDEN,
        HIDDEN.replace("class C {", "class C { predicate P(x: int) { true }").replace(
            "P(r)", "true"
        ),
        LOST,
    ),
    "SwappedImports": edit(TWINS, "X = A\n    import Y = B", "X = B\n    import Y = A", LOST),
    "SwappedNamesakes": (
        TWINS,
        TWINS.replace("module A", "module T").replace("module B", "module A").replace("e T", "e B"),
        LOST,
    ),
}
SAFE = """
    function Step(x: int): int { x + 1 }
    predicate Inv(x: int) { x > 10 }
    predicate Safe(x: int) { x > 5 }
    lemma M(x: int) requires Inv(x) ensures Safe(x) && Inv(Step(x)) {}"""
LEMMAS = {
    "Respelled": edit(SUM, "Sum(s) >= 0", "0 <= Sum(s)", EQUIVALENT),
    "RenamedRecursiveFunction": edit(SUM, "Sum", "Total", SAME),
    "RenamedLemma": edit(SUM, "M(", "Positive(", SAME),
    "Weakened": edit(SUM, "Sum(s) >= 0", "Sum(s) >= -1", LOST),
    "WeakenedThoughStillProvable": edit(TWICE, "Twice(x) > x", "Twice(x) >= 0", LOST),
    "Strengthened": edit(TWICE, "Twice(x) > x", "Twice(x) > x && Twice(x) % 2 == 0", STRONGER),
    "AddedPrecondition": edit(TWICE, "requires x > 0", "requires x > 0 && x < 9", LOST),
    "SameFunctionRewritten": edit(TWICE, "x + x", "2 * x", EQUIVALENT),
    "AboutAnotherFunction": edit(TWICE, "x + x", "x + 1", UNCOMPARED),
    "WeakerPredicateUnderATruism": edit(
        "predicate Big(x: int) { x > 10 }\nlemma M(x: int) requires x > 20 ensures Big(x) {}",
        *("x > 10", "x > 0", LOST),
    ),
    "WeakerPredicateUnderAClosedFact": edit(
        "predicate Big(x: int) { x > 10 }\nlemma M() ensures Big(20) {}", "x > 10", "x > 0", LOST
    ),
    "ReorderedParameters": edit(
        "lemma M(a: nat, b: bool) ensures b ==> a >= 0 {}",
        "a: nat, b: bool",
        "b: bool, a: nat",
        SAME,
    ),
    "FoldedIntoAPredicate": (
        TWICE,
        "predicate Grew(a: int, b: int) { b > a }\n"
        + TWICE.replace("Twice(x) > x", "Grew(x, Twice(x))"),
        EQUIVALENT,
    ),
    "WeakerPredicateBesideAHardPart": edit(SAFE, "x > 5", "true", LOST),
    "StrongerPredicateBesideAHardPart": edit(SAFE, "x > 5", "x > 6", STRONGER),
    "EasyPartDropped": edit(SAFE, "Safe(x) && ", "", LOST),
    "EasyPartDroppedUnderAnImplication": edit(
        SAFE.replace("ensures ", "ensures x < 99 ==> "), "Safe(x) && ", "", LOST
    ),
    "PreconditionOfATruismFlipped": edit(
        "lemma M(s: seq<int>, n: int) requires n == |s| ensures s[..n] == s {}",
        *("n == |s|", "|s| == n", EQUIVALENT),
    ),
    "RenamedAndStrengthened": edit(TWICE, "M(", "Grows(", "> x {}", "> x && x > 0 {}", SAME),
    "MergedIntoAnother": (
        TWICE + "\nlemma N(x: int) requires x > 0 ensures Twice(x) > 1 {}",
        TWICE.replace("> x {}", "> x ensures Twice(x) > 1 {}"),
        STRONGER,
    ),
    "NarrowerResultOfAFunction": edit(SUM, "): int", "): nat", STRONGER),
}


async def test_edited_clauses_signatures_and_frames_are_compared_both_ways(verifier):
    await assert_verdicts(verifier, CLAUSES)


async def test_a_contract_changes_through_what_lies_beneath_it(verifier):
    await assert_verdicts(verifier, FOUNDATIONS)


async def test_a_lemma_must_follow_from_its_successor_and_not_merely_be_true(verifier):
    cases = {
        name: (*[await with_ghost_functions(verifier, text) for text in texts], verdict)
        for name, (*texts, verdict) in LEMMAS.items()
    }

    await assert_verdicts(verifier, cases)


async def test_a_predicate_edited_in_one_file_is_one_finding_for_the_contracts_in_others(
    fresh_verifier,
):
    user = """
        include "spec.dfy"
        module U { import S method M(x: int) returns (r: int) CLAUSES { r := 7; } }"""
    base = {
        "spec.dfy": "module S { predicate Good(x: int) { x > 5 } }",
        "gives.dfy": user.replace("CLAUSES", "ensures S.Good(r)"),
        "takes.dfy": user.replace("CLAUSES", "requires S.Good(x) ensures r > 0"),
    }

    result = await check(fresh_verifier, base, {"spec.dfy": base["spec.dfy"].replace("5", "0")})

    (finding,) = result.findings
    assert (finding.name, finding.file, finding.weight) == (
        "S.Good",
        "spec.dfy",
        Weight.NEEDS_ACCEPTING,
    )
    assert f"of `U.M` {LOST}" in finding.message
    assert "- predicate Good(x: int) { x > 5 }" in finding.evidence
    assert fresh_verifier.runs_started <= 6


async def test_an_edited_definition_is_not_taken_for_its_namesake_in_another_module(verifier):
    text = """
        module Edited {
          predicate Good(x: int) { x > 5 }
          method M() returns (r: int) ensures Good(r) { r := 100; }
        }
        module Reworded {
          predicate Good(x: int) { x < 9 }
          method M() returns (r: int) ensures Good(r) && r > 0 { r := 1; }
        }
        module Weakened {
          import opened Edited
          predicate Good(x: int) { x == 100 }
          method N() returns (n: int) ensures Good(n) { n := 100; }
        }"""
    head = text.replace("x > 5", "x > 50").replace("r > 0", "0 < r")
    head = head.replace("ensures Good(n)", "ensures n > 9")

    result = await check(verifier, {"a.dfy": text}, {"a.dfy": head})

    assert summary(result) == [
        ("Edited.Good", "contract-change noted"),
        ("Reworded.M", "contract-change noted"),
        ("Weakened.N", "contract-change to accept"),
    ]


async def test_a_lemma_may_move_between_files_but_its_removal_needs_accepting(verifier):
    kept, lost = (
        "lemma Kept(n: nat) ensures n + 1 > 0 {}\n",
        "lemma Lost(n: nat) ensures n >= 0 {}\n",
    )

    result = await check(
        verifier, {"a.dfy": kept + lost}, {"a.dfy": None, "b.dfy": "// Moved.\n\n" + kept}
    )

    assert summary(result) == [("Lost", "contract-change to accept")]


async def test_an_id_survives_moved_lines_and_lapses_when_the_meaning_changes(verifier):
    base = {"a.dfy": GOOD}
    weaker = GOOD.replace("x > 5", "x > 0")

    async def identity(text):
        (finding,) = (await check(verifier, base, {"a.dfy": text})).findings
        return finding.id

    assert await identity(weaker) == await identity("\n    // A remark.\n" + weaker)
    assert await identity(weaker) != await identity(GOOD.replace("x > 5", "x > 1"))


async def test_an_edited_datatype_is_one_decision_and_a_new_case_is_only_noted(verifier):
    text = """
        datatype State = State(n: nat)
        datatype Event = Tick | Tock
        lemma First(s: State) ensures s.n >= s.n {}
        lemma Second(s: State) ensures s.n + 1 > s.n {}
        lemma Third(e: Event) ensures e == e {}
        """
    edited = text.replace("n: nat", "n: int").replace("Tock", "Tock | Stop")

    result = await check(verifier, {"a.dfy": text}, {"a.dfy": edited})

    assert summary(result) == [
        ("Event", "contract-change noted"),
        ("State", "contract-change to accept"),
    ]
    assert "`First`" in result.findings[0].message
    assert "`Second`" in result.findings[0].message


async def test_a_function_that_takes_fewer_inputs_loses_a_guarantee(verifier):
    wide, narrow = ({"a.dfy": f"function Half(n: {t}): int {{ n / 2 }}"} for t in ("int", "nat"))

    assert summary(await check(verifier, wide, narrow)) == [("Half", "contract-change to accept")]
    assert summary(await check(verifier, narrow, wide)) == [("Half", "contract-change noted")]


REFINED = """
    abstract module Bounds { function Limit(): int }
    module Low refines Bounds { function Limit(): int { 1 } }
    module High refines Bounds { function Limit(): int { 2 } }
    abstract module Spec {
      import B : Bounds
      predicate Fits(n: int) { 0 <= n && n <= B.Limit() }
    }
    module Code refines Spec {
      import B = Low
      method Pick() returns (n: int) ensures Fits(n) { n := 0; }
    }
"""


@pytest.mark.parametrize(
    ("least", "bounds", "waits"), [(0, "Low", False), (0, "High", True), (-1, "Low", True)]
)
async def test_an_equivalent_definition_is_so_in_a_refinement_that_reads_it_as_before(
    verifier, least, bounds, waits
):
    edited = REFINED.replace("0 <= n && n <= B.Limit()", f"!(n < {least} || B.Limit() < n)")

    result = await check(
        verifier, {"a.dfy": REFINED}, {"a.dfy": edited.replace("= Low", f"= {bounds}")}
    )

    weights = {weight for _, weight in summary(result)}
    assert ("contract-change to accept" in weights) is waits
    assert set() < weights <= {"contract-change to accept", "contract-change noted"}
