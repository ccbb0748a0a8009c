"""Whatever Dafny passes without a proof is named."""

import pytest

from lemmabot.verdict import blocking
from tests.support.proofs import case_of, check, side_by_side, summary, weight_of

CASES = {
    "Proved": ("lemma L(x: nat) requires x > 1 ensures x > 0 {}", []),
    "Assume": ("lemma L(x: int) ensures x > 0 { assume x > 1; }", ["assumption to accept"]),
    "Axiom": ("lemma {:axiom} L(x: int) ensures x > 0", ["assumption to accept"]),
    "Extern": ("method {:extern} M() returns (r: int) ensures r > 0", ["assumption to accept"]),
    "SwitchedOff": ("lemma {:verify false} L() ensures false {}", ["assumption to accept"]),
    "ClassSwitchedOff": (
        "class {:verify false} C { lemma L() ensures true {} }",
        ["assumption to accept"],
    ),
    "BodilessForall": ("lemma L() { forall x: int ensures x > 0 }", ["assumption to accept"]),
    "Endless": (
        "method M() ensures false decreases * { while true decreases * {} }",
        ["assumption to accept"],
    ),
    "NoBody": ("method M() returns (r: int) ensures r > 0", ["unfinished"]),
    "Placeholder": ("lemma L() ensures false { assume false; }", ["unfinished"]),
    "Marker": ("method M() { // TODO\n }", ["unfinished"]),
    "EmptyAndWrong": ("lemma L(x: int) ensures x > 0 {}", ["error"]),
    "TraitMember": ("trait T { method M() returns (r: int) ensures r > 0 }", []),
    "Uninterpreted": ("function F(x: int): int", []),
    "Contradictory": ("method M(x: int) requires x > 1 && x < 1 ensures x == 7 {}", ["vacuous"]),
    "ContradictoryBehindOpacity": (
        "predicate {:opaque} P(x: int) { x != x }\nlemma L(x: int) requires P(x) ensures x == 7 { reveal P(); }",  # noqa: E501
        ["vacuous"],
    ),
    "Refutation": ("lemma L(x: int) requires x > 1 && x < 1 ensures false {}", []),
    "Satisfiable": ("lemma L(s: set<int>) requires 3 in s ensures s != {} {}", []),
}


async def test_without_a_base_every_gap_is_new(verifier):
    result = await check(verifier, None, {"a.dfy": side_by_side(CASES, 0)})

    found = {name: [weight_of(f) for f in result.findings if case_of(f) == name] for name in CASES}
    assert found == {name: case[1] for name, case in CASES.items()}


async def test_a_new_assumption_names_what_rests_on_it_in_other_files(verifier):
    base = {
        "lib.dfy": "lemma Base(x: nat)\n  ensures x >= 0\n{\n}\n",
        "app.dfy": """
            include "lib.dfy"
            lemma Middle() { Base(1); }
            lemma Top() { Middle(); }
            lemma Apart() {}
            """,
    }

    result = await check(
        verifier, base, {"lib.dfy": base["lib.dfy"].replace("{\n", "{\n  assume x > 0;\n")}
    )

    (finding,) = result.findings
    assert (finding.file, finding.line, weight_of(finding)) == (
        "lib.dfy",
        4,
        "assumption to accept",
    )
    assert finding.message.endswith("Resting on it: `Middle`, `Top`.")


async def test_an_abstract_module_may_leave_a_proof_open_but_may_not_drop_one(verifier):
    base = {"a.dfy": "module A { lemma Was(x: nat) ensures x >= 0 {} }"}
    head = """
        abstract module A { lemma Was(x: nat) ensures x >= 0 }
        abstract module Spec { lemma Open(x: int) ensures x > 0 }
        abstract module Used { lemma Gap(x: int) ensures x > 0 }
        module Concrete refines Used {}
        """

    assert summary(await check(verifier, base, {"a.dfy": head})) == [
        ("A.Was", "assumption to accept"),
        ("Concrete", "unfinished"),
        ("Spec.Open", "assumption noted"),
    ]


async def test_an_old_only_mark_does_not_let_new_code_through_unchecked(verifier):
    base = {"a.dfy": "lemma {:only} Focus(n: nat) ensures n >= 0 {}\n"}

    result = await check(verifier, base, {"a.dfy": base["a.dfy"] + "method M() { assert false; }"})

    assert [finding.name for finding in blocking(result.findings)] == ["M"]


async def test_a_precondition_is_probed_again_only_if_a_definition_under_it_changed(verifier):
    text = """
        predicate Allowed(x: int) { x > 0 }
        predicate Good(x: int) { x > -1 }
        lemma Becomes(x: int) requires Allowed(x) ensures x > 0 {}
        lemma Was(x: int) requires x != x ensures Good(x) {}
    """
    edited = text.replace("{ x > 0 }", "{ x != x }").replace("-1", "-2")

    result = await check(verifier, {"a.dfy": text}, {"a.dfy": edited})

    assert [finding.name for finding in result.findings if finding.kind == "vacuous"] == ["Becomes"]


@pytest.mark.dafny4
async def test_the_message_of_an_expect_is_no_part_of_what_is_assumed(verifier):
    base = """
        datatype Item = Item(name: string, size: int)
        method Weigh(items: seq<Item>) returns (total: int) ensures total >= 0 {
          total := 0;
          for i := 0 to |items| invariant total >= 0 {
            expect (items[i].size >= 0);
            total := total + items[i].size;
          }
          expect total < 100;
        }
        function Named(item: Item): string { item.name }
    """
    head = base.replace(">= 0);", ">= 0), Named(items[i]);").replace("100;", '100, "heavy";')

    result = await check(verifier, {"a.dfy": base}, {"a.dfy": head})

    assert summary(result) == [("Weigh", "old assumption")] * 2


async def test_running_for_ever_is_asked_about_once_where_it_starts_and_loses_something(verifier):
    base = "method Ended() { }\nmethod Caller() returns (r: int) ensures r > 0 { r := 1; }\n"
    head = """
        method Ended() decreases * { Serve(); }
        method Serve() decreases * { while true decreases * { } }
        method Spin() returns (r: int) ensures r > 0 decreases * { while true decreases * { } }
        method Caller() returns (r: int) ensures r > 0 decreases * { r := Spin(); }
        method Both() ensures false decreases * { var r := Spin(); while true decreases * { } }
        method Again() ensures false decreases * { var r := Spin(); Again(); }
    """

    assert summary(await check(verifier, {"a.dfy": base}, {"a.dfy": head})) == [
        ("Again", "assumption to accept"),
        ("Both", "assumption to accept"),
        ("Caller", "assumption noted"),
        ("Ended", "assumption to accept"),
        ("Serve", "assumption noted"),
        ("Spin", "assumption to accept"),
    ]


async def test_old_axioms_that_now_say_something_else_are_one_request(verifier):
    base = """
        type Byte = x: int | 0 <= x < 256
        lemma {:axiom} First(b: Byte) ensures b < 300
        lemma {:axiom} Second(b: Byte) ensures b < 400
    """
    head = base.replace("256", "257") + "lemma {:axiom} Third() ensures true"

    result = await check(verifier, {"a.dfy": base}, {"a.dfy": head})

    joint, new = (finding for finding in result.findings if finding.kind == "assumption")
    assert (joint.name, new.name) == ("First", "Third")
    assert joint.message.endswith("The same goes for `Second`.")


@pytest.mark.dafny4
async def test_a_new_axiom_says_whether_the_base_had_a_body_for_it(verifier):
    lemma = "lemma {} L(n: int) ensures n > {} {}".format
    cases = {
        "Marked": (lemma("", 0, ""), lemma("{:axiom}", 0, "")),
        "Widened": (lemma("", 0, ""), lemma("{:axiom}", 1, "")),
        "Gutted": (lemma("", "n - 1", "{}"), lemma("{:axiom}", "n - 1", "")),
        "Respelled": (lemma("{:axiom}", 0, ""), "@Axiom " + lemma("", 0, "")),
        "Both": (lemma("{:axiom}", 0, ""), "@Axiom " + lemma("", 1, "")),
    }

    result = await check(verifier, *({"a.dfy": side_by_side(cases, side)} for side in (0, 1)))

    assert {
        case_of(f): f.message.partition("no body either")[2]
        for f in result.findings
        if f.is_axiom and f.new and f.weight == "needs-accepting"
    } == {
        "Marked": ", and the same contract.",
        "Widened": ", but another contract.",
        "Gutted": "",
        "Both": ", but another contract.",
    }
