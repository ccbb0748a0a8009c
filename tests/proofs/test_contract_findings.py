"""What a finding about a contract says, how many there are, and what they cost."""

import pytest

from lemmabot.report import Report
from lemmabot.report.terminal import as_text
from tests.support.contracts import LOST, UNCOMPARED, assert_verdicts, edit
from tests.support.proofs import check, summary

pytestmark = pytest.mark.dafny4

MAX = """
    method Max(a: int, b: int) returns (r: int)
      ensures r >= a
      ensures r >= b
    { r := if a < b then b else a; }"""
ACCOUNT = """
    datatype Account = Account(balance: int)
    ghost function Worth(a: Account): int { a.balance }
    ghost predicate Solvent(a: Account) {
      && Worth(a) >= 0
      && a.balance < 1000
    }
    method Open() returns (a: Account) ensures Solvent(a) { a := Account(0); }
    lemma Same(a: Account) ensures Worth(a) == a.balance {}"""
CHAIN = """
    method Inner() returns (r: int) ensures r > 9 { r := 10; }
    method Outer() returns (r: int) ensures r > 9 { r := Inner(); }"""
TOTAL = """
    function Total(xs: seq<nat>): nat { if xs == [] then 0 else xs[0] + Total(xs[1..]) }
    lemma Splits(xs: seq<nat>, ys: seq<nat>) ensures Total(xs + ys) == Total(xs) + Total(ys) {}"""


async def test_a_loss_is_one_finding_with_its_diff_and_an_example(verifier):
    in_cents = ("balance: int", "cents: seq<int>", "a.balance", "|a.cents|", "t(0)", "t([])")
    cases = {
        "Dropped": edit(MAX, "ensures r >= b", "", LOST),
        "Demanding": edit(MAX, "ensures r >= a", "requires a != 7 ensures r >= a", LOST),
        "Loosened": edit(ACCOUNT, "< 1000", "< 2000", LOST),
        "Reshaped": edit(ACCOUNT, *in_cents, UNCOMPARED),
        "PassedOn": edit(CHAIN, "r > 9", "r > 0", LOST),
    }

    found = await assert_verdicts(verifier, cases)

    assert found["Dropped"].message.endswith(
        "For `a = 0`, `b = 1`, the new contract allows `r = 0`, and the old one did not."
    )
    assert found["Dropped"].evidence.splitlines()[1:] == [
        "    ensures r >= a",
        "-   ensures r >= b",
    ]
    assert "The old precondition allowed `a = 7`" in found["Demanding"].message
    assert found["Loosened"].evidence.splitlines()[1:] == [
        "    && Worth_Loosened(a) >= 0",
        "-   && a.balance < 1000",
        "+   && a.balance < 2000",
        "  }",
    ]
    assert found["Reshaped"].name == "Account_Reshaped"
    assert "+ ghost function Worth_Reshaped" in found["Reshaped"].evidence
    assert "`Inner_PassedOn`, `Outer_PassedOn`" in found["PassedOn"].message


async def test_code_may_change_under_a_lemma_only_if_the_base_proved_it(verifier):
    proved = TOTAL.replace(
        "ensures Total(xs + ys) == Total(xs) + Total(ys)", "ensures Total([]) == 0"
    )
    cases = {"unproved.dfy": TOTAL, "proved.dfy": proved}
    gutted = {path: text.replace("xs[0] + Total(xs[1..])", "0") for path, text in cases.items()}

    result = await check(verifier, cases, gutted)

    weights = {finding.file: finding.weight for finding in result.findings}
    assert weights == {"unproved.dfy": "needs-accepting", "proved.dfy": "note"}


async def test_all_that_a_change_removes_is_one_decision(verifier):
    base = {f"{name}.dfy": f"lemma {name}(n: nat) ensures n + 1 > 0 {{}}" for name in "AB"}

    result = await check(verifier, base, dict.fromkeys(base))

    assert summary(result) == [("A", "contract-change to accept")]
    assert "`A`, `B` were removed" in result.findings[0].message


async def test_a_removal_names_all_that_went_and_came_and_no_line_of_another_lemma(verifier):
    kept = "lemma Kept() ensures true {}\n"
    old = "lemma A(n: nat) ensures n + 1 > 0 {}\nlemma B(n: nat) ensures n + 2 > 0 {}\n"
    new = "lemma Both(n: nat) ensures n + 1 > 0 && n + 3 > 0 {}\n"

    result = await check(verifier, {"a.dfy": kept + old}, {"a.dfy": kept + new})

    text = as_text(Report(result, base="main"))
    assert "  a.dfy: Undo or accept the removal of A, B\n" in text
    assert "New in the same file: `Both`." in text
