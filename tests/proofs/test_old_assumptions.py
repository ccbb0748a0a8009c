"""An old assumption that reads as before is new again if it now assumes something else."""

import pytest

from lemmabot.config import load_config
from lemmabot.findings import Weight
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.assumptions import find_assumptions
from lemmabot.proofs.change import read_change
from tests.support.proofs import change

SPEC = """
    abstract module Spec {
      function F(x: int): int
      function G(x: int): int
      lemma {:axiom} Positive(x: int) ensures F(x) > 0
      function H(): int
      method Use() returns (r: int) ensures r > 0 { r := H(); assume {:axiom} r > 0; }
    }
    trait Shape { function Area(): int }
    lemma {:axiom} Solid(s: Shape) ensures s.Area() > 0
    replaceable module Host { function Now(): int /*a*/ }
"""
CODE = """
    include "spec.dfy"
    module Code refines Spec {
      function Unit(): int { 1 }
      function F(x: int): int { Unit() }
      function G(x: int): int { 2 }
      function H(): int { 7 }
    }
    class Dot extends Shape { function Area(): int { 3 } }
    function Rate(): int { 4 }
    function Apart(): int { 5 }
    method {:verify false} Skipped() returns (r: int) ensures r > 0 { r := Rate(); }
    module {:verify false} Unchecked { import Code lemma L() ensures true { assert Code.G(0) > 0; } }
    lemma Gap(n: nat) { var k := n + 6; forall i | 0 <= i < 3 ensures k + i > 0 }
    /*b*/
"""  # noqa: E501
NEW_CODE = "module More refines Spec { function F(x: int): int { 0 } %s }"
OPEN_LEMMA = ("/*a*/", "lemma Late() ensures Now() > 0")
CASES = {
    "unrelated definition": (["{ 5 }", "{ 0 }"], []),
    "beneath a refinement": (["{ 1 }", "{ 0 }"], ["Code.F"]),
    "renamed beneath a refinement": (["Unit", "One"], []),
    "new refinement": (["/*b*/", NEW_CODE % ""], ["More.F"]),
    "new refinement with a proof": (["/*b*/", NEW_CODE % "lemma Positive(x: int) {}"], []),
    "before an inherited assume": (["{ 7 }", "{ 0 }"], ["Code.H"]),
    "override": (["{ 3 }", "{ 0 }"], ["Dot.Area"]),
    "used by an unchecked body": (["{ 4 }", "{ 0 }"], ["Skipped"]),
    "used by an unchecked module": (["{ 2 }", "{ 0 }"], ["Unchecked"]),
    "before a bodiless statement": (["n + 6", "-6"], ["Gap"]),
    "open in a replaceable module": ([*OPEN_LEMMA], []),
    "and used by concrete code": (
        [*OPEN_LEMMA, "/*b*/", "lemma Use() ensures Host.Now() > 0 { Host.Late(); }"],
        ["Host.Late"],
    ),
}


@pytest.mark.parametrize(("swaps", "names"), CASES.values(), ids=CASES)
def test_what_needs_accepting_after_an_edit_elsewhere(swaps, names):
    base = head = {"spec.dfy": SPEC, "code.dfy": CODE}
    for old, new in zip(swaps[::2], swaps[1::2], strict=True):
        head = {path: text.replace(old, new) for path, text in head.items()}
    scope = change(base, head)
    selection = select(scope, load_config(scope.base))

    found = (finding for _, finding in find_assumptions(selection, read_change(selection)))

    assert [f.name for f in found if f.new and f.weight is Weight.NEEDS_ACCEPTING] == names
