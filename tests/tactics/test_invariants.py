"""Guesses for a person's loops. Dafny prunes them; what matters here is that they are made."""

import pytest

from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.syntax.nodes import Call, Name
from lemmabot.tactics.invariants.bounds import measures_of
from lemmabot.tactics.invariants.sites import Method
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.methods.bodies import goal_of, problem_of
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

OCCURS = """
    predicate StartsWith(s: seq<int>, p: seq<int>) { p <= s }
    predicate Occurs(s: seq<int>, p: seq<int>) {
      exists at :: 0 <= at <= |s| && StartsWith(s[at..], p)
    }
    method Test(s: seq<int>, p: seq<int>) returns (r: bool) ensures r <==> StartsWith(s, p)
    method Target(s: seq<int>, p: seq<int>) returns (r: bool) ensures r <==> Occurs(s, p) {
      for i := 0 to |s| + 1 { var here := Test(s[i..], p); if here { return true; } }
      return false;
    }
"""
TWO_INDICES = """
    method Target(a: array<int>, b: array<int>) requires a != b && a.Length < b.Length modifies b {
      var from, into := 0, 1;
      while from < a.Length { b[into], from, into := a[from], from + 1, into + 1; }
    }
"""
PREVIOUS = """
    method Target(s: seq<int>) returns (rises: int) requires |s| > 0 {
      var last := s[0];
      rises := 0;
      for i := 1 to |s| { if last < s[i] { rises := rises + 1; } last := s[i]; }
    }
"""
TWICE = """
    method Target(s: seq<int>, x: int) returns (r: bool) ensures r <==> multiset(s)[x] == 2 {
      var seen := 0;
      for i := 0 to |s| { if s[i] == x { seen := seen + 1; } }
      r := seen == 2;
    }
"""
PROMISED = """
    method Target(a: array<int>) returns (n: int)
      requires exists k :: 0 <= k < a.Length && a[k] < 0
    {
      n := 0;
      while a[n] >= 0 { n := n + 1; }
    }
"""
BEST_RANGE = """
    function Gain(s: seq<int>, p: int, q: int): int requires 0 <= p <= q <= |s| {
      if p == q then 0 else Gain(s, p, q - 1) + s[q - 1]
    }
    method Target(s: seq<int>) returns (best: int)
      ensures forall p, q :: 0 <= p <= q <= |s| ==> Gain(s, p, q) <= best
    {
      var run := 0;
      best := 0;
      for i := 0 to |s| {
        run := if run + s[i] < 0 then 0 else run + s[i];
        if best < run { best := run; }
      }
    }
"""
HALVING = """
    method Target(n: nat) returns (r: nat) ensures r * r <= n < (r + 1) * (r + 1) {
      var high := n + 1;
      r := 0;
      while r + 1 < high { var m := (r + high) / 2; if m * m <= n { r := m; } else { high := m; } }
    }
"""
ROW_TOTALS = """
    function Sum(s: seq<int>, n: nat): int requires n <= |s| {
      if n == 0 then 0 else Sum(s, n - 1) + s[n - 1]
    }
    method Target(m: seq<seq<int>>) returns (y: array<int>)
      ensures y.Length == |m| && forall k :: 0 <= k < |m| ==> y[k] == Sum(m[k], |m[k]|)
    {
      y := new int[|m|];
      for r := 0 to |m| { y[r] := 0; for c := 0 to |m[r]| { y[r] := y[r] + m[r][c]; } }
    }
"""
TABLE = """
    function Ways(n: nat): nat { if n < 2 then 1 else Ways(n - 1) + 2 * Ways(n - 2) }
    method Target(n: nat) returns (r: nat) ensures r == Ways(n) {
      var t := new nat[n + 2];
      t[0], t[1] := 1, 1;
      for i := 2 to n + 2 { t[i] := t[i - 1] + 2 * t[i - 2]; }
      r := t[n];
    }
"""
MATRIX = """
    method Target(m: array2<int>) modifies m {
      for r := 0 to m.Length0 { for c := 0 to m.Length1 { m[r, c] := m[r, c] + 1; } }
    }
"""
TAKEN_OUT = """
    method Target(s: set<nat>) returns (top: nat) ensures forall x :: x in s ==> x <= top {
      var rest := s;
      top := 0;
      while rest != {} { var y :| y in rest; if top < y { top := y; } rest := rest - {y}; }
    }
"""
BY_CASES = """
    datatype Side = Left | Right
    method Target(a: array<Side>) modifies a {
      var low, high := 0, a.Length;
      while low < high {
        match a[low]
        case Left => low := low + 1;
        case Right => a[low], a[high - 1], high := a[high - 1], a[low], high - 1;
      }
    }
"""
BUFFER = """
    class Buffer {
      var cells: array<int>
      method Target() modifies this {
        var larger := new int[2 * cells.Length];
        for i := 0 to cells.Length { larger[i] := cells[i]; }
        cells := larger;
      }
    }
"""
TWO_COUNTERS = """
    method Target(a: seq<int>, b: seq<int>) returns (r: bool)
      requires forall i, j :: 0 <= i < j < |a| ==> a[i] <= a[j]
      requires forall i, j :: 0 <= i < j < |b| ==> b[i] <= b[j]
      ensures r <==> exists i, j :: 0 <= i < |a| && 0 <= j < |b| && a[i] == b[j]
    {
      var m, n := 0, 0;
      while m < |a| && n < |b| {
        if a[m] == b[n] { return true; } else if a[m] > b[n] { n := n + 1; } else { m := m + 1; }
      }
      return false;
    }
"""
DRAINED = """
    method Target(bag: multiset<int>) returns (r: seq<int>) {
      r := [];
      var rest := bag;
      while rest != multiset{} { var x :| x in rest; r, rest := r + [x], rest - multiset{x}; }
    }
"""
HELPER = """
    function Term(n: nat): nat { if n == 0 then 1 else 3 * Term(n - 1) + n }
    function Series(n: nat): nat { if n == 0 then 0 else Series(n - 1) + Term(n - 1) }
    method Target(n: nat) returns (total: nat) ensures total == Series(n) {
      total := 0;
      var term := 1;
      for i := 0 to n { total, term := total + term, 3 * term + i + 1; }
    }
"""
UNTYPED = """
    method Target(a: nat, b: int) returns (r: int) ensures r == a * b {
      var left, step;
      left, step := a, b;
      r := 0;
      while 0 < left { r, left := r + step, left - 1; }
    }
"""
KEPT = """
    method Target(a: array<int>) returns (n: nat) modifies a
      ensures n <= a.Length && forall x :: x in a[..n] ==> x != 0
    {
      n := 0;
      for i := 0 to a.Length { if a[i] != 0 { a[n], n := a[i], n + 1; } }
    }
"""
ALIASED = """
    method Target(a: array<int>, b: array<int>) requires a.Length == b.Length modifies b
      ensures forall k :: 0 <= k < a.Length ==> b[k] == old(a[k])
    {
      for i := 0 to a.Length { b[i] := a[i]; }
    }
"""
LAST = """
    predicate Fits(k: int, n: int) { n % 4 == k }
    method Test(k: int, n: int) returns (yes: bool) ensures yes <==> Fits(k, n)
    { yes := Fits(k, n); }
    method Target(n: nat) returns (most: int) ensures forall k :: most < k <= n ==> !Fits(k, n) {
      var i := n + 1;
      most := i;
      while i > 0 { i := i - 1; most := i; var yes := Test(i, n); if yes { break; } }
    }
"""
EMPTIED = """
    method Target(s: set<int>) returns (n: int) ensures n == |set x | x in s && x > 0| {
      n := 0;
      var left := s;
      while left != {} {
        var y :| y in left;
        left := left - {y};
        if y > 0 { n := n + 1; }
      }
    }
"""
INSERTION_SORT = """
    method Target(a: array<int>) modifies a
      ensures forall x, y :: 0 <= x < y < a.Length ==> a[x] <= a[y]
    {
      for i := 0 to a.Length {
        var j := i;
        while j > 0 && a[j - 1] > a[j] { a[j - 1], a[j], j := a[j], a[j - 1], j - 1; }
      }
    }
"""
WEIGHTS = """
    ghost function Weight(x: int): int
    ghost function Total(s: seq<int>): int { if |s| == 0 then 0 else Weight(s[0]) + Total(s[1..]) }
    ghost method Target(s: seq<int>) returns (r: int) ensures r == Total(s) {
      r := 0;
      for i := 0 to |s| { r := r + Weight(s[i]); }
    }
"""


def offered(text):
    program = program_of(text)
    goal = goal_of(program, program.find("Target"), Dialect(False, True))
    return {line.text.strip() for each in repairs_for(goal, ()) for line in each.lines}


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
        pytest.param(
            OCCURS,
            "forall at :: 0 <= at <= |s| && at < i ==> !StartsWith(s[at..], p)",
            id="no witness",
        ),
        pytest.param(TWO_INDICES, "forall k :: 0 <= k < from ==> b[k + 1] == a[k]", id="in step"),
        pytest.param(PREVIOUS, "0 < i && last == s[i - 1]", id="the last element"),
        pytest.param(TWICE, "seen == multiset(s[..i])[x]", id="a multiplicity"),
        pytest.param(DRAINED, "multiset(r) + rest == bag", id="what is left of a multiset"),
        pytest.param(HELPER, "Term(i) == term", id="a function behind the contract's"),
        pytest.param(KEPT, "forall k :: 0 <= k < n ==> a[k] != 0", id="members by position"),
        pytest.param(
            ALIASED, "forall k :: 0 <= k < a.Length ==> a[k] == old(a[k])", id="a source that stays"
        ),
        pytest.param(LAST, "forall k :: most - 1 < k <= n ==> !Fits(k, n)", id="a result too"),
        pytest.param(UNTYPED, "0 <= left", id="a variable that is typed by a later assignment"),
        pytest.param(
            BEST_RANGE,
            "forall p :: 0 <= p <= i <= |s| ==> Gain(s, p, i) <= run",
            id="ranges that end here",
        ),
        pytest.param(HALVING, "n < high * high", id="the other side of the guard"),
        pytest.param(ROW_TOTALS, "y[r] == Sum(m[r], c)", id="a cell that gathers a row"),
        pytest.param(TABLE, "forall k :: 0 <= k < i ==> t[k] == Ways(k)", id="a table"),
        pytest.param(
            MATRIX,
            "forall k, l :: 0 <= k < m.Length0 && 0 <= l < m.Length1 && "
            "(r < k || (k == r && c <= l)) ==> m[k, l] == old(m[k, l])",
            id="the cells to come",
        ),
        pytest.param(TAKEN_OUT, "forall x :: x in s && x !in rest ==> x <= top", id="taken out"),
        pytest.param(BY_CASES, "forall k :: 0 <= k < low ==> a[k].Left?", id="a case of a match"),
        pytest.param(WEIGHTS, "r + Total(s[i..]) == Total(s)", id="a fold that cannot be run"),
        pytest.param(BUFFER, "cells == old(cells)", id="the same array"),
        pytest.param(
            TWO_COUNTERS,
            "forall i, j :: 0 <= i < |a| && 0 <= j < |b| && j < n ==> a[i] != b[j]",
            id="behind a second counter",
        ),
    ],
)
def test_the_invariant_that_a_person_would_write_is_offered(text, invariant):
    assert f"invariant {invariant}" in offered(text)


def test_a_counter_that_the_guard_does_not_limit_is_measured_to_the_end_of_its_array():
    program = program_of(PROMISED)
    goal = goal_of(program, program.find("Target"), Dialect(False, True))

    (site,) = Method(goal.context, problem_of(goal)[0]).sites

    assert measures_of(site)[0] == "a.Length - n"


def test_a_guess_that_follows_from_another_is_not_offered():
    found = offered(INSERTION_SORT)

    assert "invariant forall x, y :: 0 <= x < y < i ==> a[x] <= a[y]" in found
    assert "invariant forall k, l :: 0 <= k < l < i ==> a[k] <= a[l]" not in found


def test_a_permutation_is_stated_of_the_whole_array_only():
    permuted = "multiset(a[..]) == old(multiset(a[..]))"
    found = offered(INSERTION_SORT.replace("modifies a", f"modifies a ensures {permuted}"))

    assert {each for each in found if "invariant multiset" in each} == {f"invariant {permuted}"}


def test_a_count_is_told_which_member_a_set_loses():
    before, after = (f"(set x | x in {s} && x > 0)" for s in ("left", "left - {y}"))

    assert any(f"{before} == {after} + {{y}}" in each for each in offered(EMPTIED))


def test_one_candidate_has_the_mined_equation_without_the_comparisons_that_swamp_it():
    program = program_of(DIGITS)
    goal = goal_of(program, program.find("Target"), Dialect(False, True))

    texts = [as_text(each.lines) for each in repairs_for(goal, ())]

    assert any("scale * Weight(rest)" in text and "1 <= scale" not in text for text in texts)


def test_no_invariant_calls_a_method():
    assert not any(each.startswith("invariant") and "Test(" in each for each in offered(LAST))


def test_a_variable_can_hold_the_result_of_a_generic_function():
    program = program_of("""
        function Copies<T>(x: T, n: nat): seq<T>
        method Target(row: seq<int>, n: nat) ensures row == Copies(0, n)
    """)
    context = goal_of(program, program.find("Target"), Dialect(False, True)).context
    function = context.scope.called(Call(Name("Copies"), (Name("n"), Name("n"))))

    assert context.has_type(Name("row"), function.result_type)
    assert not context.has_type(Name("n"), function.result_type)
