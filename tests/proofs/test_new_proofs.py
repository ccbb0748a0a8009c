"""What a new proof rests on: old debt, old axioms, a contradiction, or a type."""

import pytest

from lemmabot.verdict import judge_proofs
from tests.support.proofs import check, summary

OLD = """
    lemma {:axiom} Positive(x: int) ensures x > 0
    lemma {:axiom} Square(x: int) ensures x * x >= 0
    lemma {:axiom} Twice(x: nat) ensures 2 * x >= x
    lemma Failing(x: int) ensures x > 0 {}
    lemma Unfinished(x: int) ensures x > 0
    lemma Sound(x: nat) ensures x >= 0 {}
    lemma Veteran(x: nat) ensures x >= 0 { Failing(x); }
    lemma FalseVeteran(x: int) ensures x > 0 { Failing(x); }
"""
NEW = """
    lemma Wrong() ensures 1 + 1 == 3 { Positive(0); }
    lemma Never(x: int) requires x < x ensures x == 7 { Square(x); }
    lemma OnAxiom(x: int) ensures x * x + 1 > 0 { Square(x); }
    lemma OnFailing(x: int) ensures x >= 0 { Failing(x); }
    lemma OnThat(x: int) ensures x >= -1 { OnFailing(x); }
    lemma OnUnfinished(x: int) ensures x >= 0 { Unfinished(x); }
    lemma OnSound(x: nat) ensures x + 1 > 0 { Sound(x); }
"""
pytestmark = pytest.mark.dafny4


def news(result):
    return [row for row in summary(result) if not row[1].startswith("old")]


async def test_each_new_proof_is_judged_by_what_it_uses(verifier):
    proved = OLD.replace("{:axiom} Twice", "Twice").replace("2 * x >= x", "2 * x >= x {}")
    head = proved.replace("{ Failing(x); }", "{ Failing(x); assert true; }") + NEW

    result = await check(verifier, {"a.dfy": OLD}, {"a.dfy": head})

    assert news(result) == [
        ("FalseVeteran", "assumption to accept"),
        ("Never", "vacuous"),
        ("OnAxiom", "assumption noted"),
        ("OnUnfinished", "assumption to accept"),
        ("Twice", "assumption noted"),
        ("Wrong", "contradiction"),
    ]
    assert [finding.name for finding in result.findings if finding.good_news] == ["Twice"]
    (on_failing,) = (finding for finding in result.findings if finding.name == "FalseVeteran")
    assert on_failing.message.endswith("The same goes for `OnFailing`.")


@pytest.mark.parametrize("home", ["a.dfy", "lib.dfy"])
async def test_dafny_is_asked_about_a_lemma_that_the_run_left_out(verifier, home):
    base = {"lib.dfy": "", "a.dfy": 'include "lib.dfy"\nlemma User(x: nat) ensures x >= 0 {}\n'}
    base[home] += "lemma Failing(x: int) ensures x > 0 {}\n"
    head = base["a.dfy"].replace("x >= 0 {}", "x >= 0 { Failing(x); }")

    assert news(await check(verifier, base, {"a.dfy": head})) == [("User", "assumption to accept")]


async def test_an_ordinary_edit_of_a_proof_costs_one_run(fresh_verifier):
    edit = OLD.replace("x >= 0 {}", "x >= 0 { assert x + 0 == x; }")

    assert news(await check(fresh_verifier, {"a.dfy": OLD}, {"a.dfy": edit})) == []
    assert fresh_verifier.runs_started == 1


async def test_a_probe_that_crashes_is_never_a_pass(verifier, crashing_probes):
    head = OLD + "lemma Never(x: int) requires x < x ensures x == 7 {}"

    result = await check(verifier, {"a.dfy": OLD}, {"a.dfy": head})

    assert judge_proofs(result).title == "Could not run"


async def test_trust_through_a_type_or_a_cycle_is_an_assumption(verifier):
    base = """
        module Lib {
          trait {:termination false} Oracle {
            lemma Knows(x: int) ensures Secret(x)
          }
          ghost predicate Secret(x: int)
          trait Plain { method Run() }
          type Even = x: int | x % 2 == 0
        }
    """
    head = """
        module App {
          import opened Lib
          ghost function Conjured(): Oracle
          ghost function Perhaps(): Oracle?
          ghost function Harmless(o: Oracle): Plain
          class {:extern} Device {
            method Next() returns (n: Even)
            method Read(n: Even) returns (m: int)
          }
          class Circular extends Oracle {
            lemma Knows(x: int) ensures Secret(x) { var o: Oracle := this; o.Knows(x); }
          }
        }
    """

    result = await check(verifier, {"a.dfy": base}, {"a.dfy": base + head})

    assert [name for name, weight in news(result) if weight == "assumption to accept"] == [
        "App.Circular.Knows",
        "App.Conjured",
        "App.Device.Next",
    ]
