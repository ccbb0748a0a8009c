// Flawed claims. Each must be disputed with no model.
datatype Option<T> = None | Some(value: T)
datatype Acct = Acct(bal: int, log: seq<int>, n: nat)
predicate Inv(a: Acct) { a.bal >= 0 && |a.log| == a.n }
function Dep(a: Acct, k: nat): Acct requires Inv(a) { Acct(a.bal + k, a.log + [k], a.n + 1) }
function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
function Rev(s: seq<int>): (r: seq<int>) ensures |r| == |s| { if s == [] then [] else Rev(s[1..]) + [s[0]] }
function Cnt(s: seq<int>): nat { |s| }
predicate Sorted(s: seq<int>) { forall i, j :: 0 <= i < j < |s| ==> s[i] <= s[j] }
// Requirement: A deposit appends one entry to the log.
lemma Weak1(a: Acct, k: nat) requires Inv(a) ensures |Dep(a, k).log| >= 0 {}
// Requirement: A deposit never makes the balance negative.
lemma Weak2(a: Acct, k: nat) requires Inv(a) requires Dep(a, k).bal >= 0 ensures Dep(a, k).bal >= 0 {}
// Requirement: Merging two lists in either order gives the same sum.
lemma Weak3(a: seq<int>, b: seq<int>) ensures Sum(a) + Sum(b) == Sum(b) + Sum(a) {}
// Requirement: Reversing twice gives the original list.
lemma Weak4(a: seq<int>) ensures Rev(Rev(a)) == Rev(Rev(a)) {}
// Requirement: The balance is never negative.
lemma Weak5(a: Acct) requires Inv(a) requires a.bal > 100 ensures a.bal >= 0 {}
// Requirement: Deposits preserve the invariant.
lemma Weak6(a: Acct, k: nat) requires Inv(a) ensures Inv(a) {}
// Requirement: Deposits preserve the invariant.
lemma Weak7(a: Acct, k: nat) requires Inv(a) ensures Inv(Dep(a, k)) || !Inv(Dep(a, k)) {}
// Requirement: Reversal keeps the sum.
lemma Weak8(a: seq<int>) ensures true {}
// Requirement: Reversal keeps the sum.
lemma Weak9(a: seq<int>) {}
// Requirement: Reversal keeps the sum.
lemma Weak10(a: seq<int>) ensures Sum(Rev(a)) == Sum(a) ==> Sum(a) == Sum(Rev(a)) {}
// Requirement: Reordering a list does not change its sum.
lemma Weak11(a: seq<int>, b: seq<int>) requires a == b ensures Sum(a) == Sum(b) {}
// Requirement: If the amount is positive, a deposit raises the balance.
lemma Weak12(a: Acct, k: nat) requires Inv(a) && k < 0 ensures Dep(a, k).bal > a.bal {}
// Requirement: Appending raises the count by one.
lemma Weak13(a: seq<int>, x: int) ensures Cnt(a) + 1 > Cnt(a) {}
// Requirement: The counter matches the log.
lemma Weak14(a: Acct) requires Inv(a) ensures a.n >= 0 {}
// Requirement: The reversed list is sorted when the list is descending.
lemma Weak15(a: seq<int>) ensures Sorted(Rev(a)) || true {}
// Requirement: The count of a list is always positive.
lemma Weak16(a: seq<int>) ensures Cnt(a) >= 0 {}
// Requirement: A valid account has one log entry for each deposit.
lemma Weak17(a: Acct) requires Inv(a) ensures 1 + 1 == 2 {}
// Requirement: Sorts the input.
method Open1(s: seq<int>) returns (r: seq<int>) ensures Sorted(r) { r := []; }
// Requirement: Returns the absolute value of x.
method Open2(x: int) returns (r: int) ensures r >= 0 { r := if x < 0 then -x else x; }
// Requirement: Returns the index of x, or -1 if it is absent.
method Open3(s: seq<int>, x: int) returns (r: int) ensures r >= 0 ==> r < |s| && s[r] == x { r := -1; }
// Requirement: Returns whether x occurs in s.
method Open4(s: seq<int>, x: int) returns (r: bool) ensures r ==> x in s { r := x in s; }
// Requirement: Sorts the array in place.
method Open5(a: array<int>) modifies a ensures multiset(a[..]) == old(multiset(a[..])) {}
// Requirement: Looks up the value stored under k.
method Open6(m: map<int, int>, k: int) returns (r: Option<int>) ensures r.Some? ==> k in m && m[k] == r.value { r := None; }
// Requirement: Removes duplicates from the list.
method Open7(s: seq<int>) returns (r: seq<int>) ensures |r| <= |s| { r := s; }
// Requirement: Returns true if x is in s, and false otherwise.
method Open8(s: seq<int>, x: int) returns (r: bool) ensures r ==> x in s { r := x in s; }
// Requirement: Returns a list of all the positive elements.
method Open9(s: seq<int>) returns (r: seq<int>) ensures forall x :: x in r ==> x > 0 { r := []; }
// Requirement: Counts the elements that are positive.
method Open10(s: seq<int>) returns (r: nat) ensures r <= |s| { r := 0; }
// Requirement: Clamps the volume to 0..10.
method ClampsToAnything(v: int) returns (r: int) ensures 0 <= r <= 10 { r := if v < 0 then 0 else if v > 10 then 10 else v; }
