"""Guesses for a person's loops. Dafny prunes them; what matters here is that they are made."""

import pytest

from lemmabot.dafny.run.dialect import Dialect
from lemmabot.tactics.methods.bodies import goal_of
from lemmabot.tactics.repairs import repairs_for
from tests.support.dafny import program_of

ODD_NUMBERS = """
    method Target(n: nat) returns (total: int) ensures total == n * n {
      total := 0;
      var i := 0;
      while i < n { total, i := total + 2 * i + 1, i + 1; }
    }
"""
DIGITS = """
    function Weight(n: nat): nat { if n == 0 then 0 else n % 2 + 3 * Weight(n / 2) }
    method Target(n: nat) returns (total: nat) ensures total == Weight(n) {
      total := 0;
      var scale: nat, rest: nat := 1, n;
      while rest > 0 { total, scale, rest := total + scale * (rest % 2), 3 * scale, rest / 2; }
    }
"""
SIGNS = """
    method Target(a: array<int>) returns (low: int) modifies a {
      low := 0;
      var high := a.Length;
      while low < high {
        if a[low] < 1 { low := low + 1; }
        else { a[low], a[high - 1], high := a[high - 1], a[low], high - 1; }
      }
    }
"""
TWO_HALVES = """
    method Target(a: array<int>, n: nat) requires n <= a.Length modifies a
      ensures forall k :: 0 <= k < a.Length ==> a[k] == if k < n then 0 else 1
    {
      var i := 0;
      while i < n { a[i], i := 0, i + 1; }
      while i < a.Length { a[i], i := 1, i + 1; }
    }
"""
TWO_ARRAYS = """
    method Target(a: array<int>, b: array<int>) requires a != b modifies a, b {
      var i := 0;
      while i < a.Length { a[i], i := 0, i + 1; }
    }
"""
MIRRORED = """
    method Target(s: seq<int>) returns (r: bool)
      ensures !r ==> forall k :: 0 <= k < |s| ==> s[k] != 1
    {
      var n := 0;
      while n < |s| {
        if s[|s| - 1 - n] == 1 { return true; }
        n := n + 1;
      }
      return false;
    }
"""
PAIRS = """
    method Target(s: seq<int>) returns (r: bool) {
      for i := 0 to |s| {
        for j := 0 to i { if s[i] == s[j] { return true; } }
      }
      return false;
    }
"""
POSITIONS = """
    method Target(s: seq<int>) returns (at: map<int, int>) {
      at := map[];
      for i := 0 to |s| { at := at[s[i] := i]; }
    }
"""


@pytest.mark.parametrize(
    ("text", "invariant"),
    [
        pytest.param(ODD_NUMBERS, "i * i == total", id="a square"),
        pytest.param(DIGITS, "scale * Weight(rest) + total == Weight(n)", id="a scaled rest"),
        pytest.param(SIGNS, "forall k :: high <= k < a.Length ==> a[k] >= 1", id="a stretch"),
        pytest.param(TWO_HALVES, "forall k :: 0 <= k < n ==> a[k] == 0", id="an earlier loop"),
        pytest.param(TWO_ARRAYS, "b[..] == old(b[..])", id="what is left alone"),
        pytest.param(MIRRORED, "forall k :: |s| - n <= k < |s| ==> s[k] != 1", id="from the end"),
        pytest.param(
            PAIRS, "forall k, k1 :: 0 <= k < i && 0 <= k1 < k ==> s[k] != s[k1]", id="an inner loop"
        ),
        pytest.param(
            POSITIONS,
            "forall x :: x in at ==> 0 <= at[x] < i && s[at[x]] == x",
            id="a map of positions",
        ),
    ],
)
def test_the_invariant_that_a_person_would_write_is_offered(text, invariant):
    program = program_of(text)
    goal = goal_of(program, program.find("Target"), Dialect(False, True))

    offered = {line.text.strip() for each in repairs_for(goal, ()) for line in each.lines}

    assert f"invariant {invariant}" in offered
