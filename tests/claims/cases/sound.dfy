// Sound claims that look weak. None may be disputed.
datatype Option<T> = None | Some(value: T)
datatype Result = Ok(v: int) | Err(code: nat)
datatype List<T> = Nil | Cons(head: T, tail: List<T>)
newtype byte = x | 0 <= x < 256
type Sorted = s: seq<int> | IsSorted(s)
predicate IsSorted(s: seq<int>) { forall i, j :: 0 <= i < j < |s| ==> s[i] <= s[j] }
function Single(x: int): Sorted { [x] }
function Low(x: nat): byte { (x % 256) as byte }
function Mask(x: bv8): bv8 { x & 15 }
function Len<T>(l: List<T>): nat { match l case Nil => 0 case Cons(_, t) => 1 + Len(t) }
function Abs(x: int): (r: int) ensures r >= 0 && (r == x || r == -x) { if x < 0 then -x else x }
function {:opaque} Max(a: int, b: int): int ensures Max(a, b) >= a && Max(a, b) >= b { if a < b then b else a }
function Parse(n: int): Result { if n < 0 then Err(1) else Ok(n) }
predicate Even(n: int) { n % 2 == 0 }
predicate Prime(p: int) { p > 1 && forall d :: 1 < d < p ==> p % d != 0 }
function Half(n: int): int requires Even(n) { n / 2 }
function Members(g: seq<int>): set<int> { set x | x in g }
function Score(x: int): int { x * 3 }
predicate P(x: int)
predicate Q(x: int)
const Bonus := 3

// Requirement: The length of a list is a natural number.
lemma Sound1<T>(l: List<T>) ensures Len(l) >= 0 {}
// Requirement: A singleton is in ascending order.
lemma Sound2(x: int) ensures IsSorted(Single(x)) {}
// Requirement: The low part is less than 256.
lemma Sound3(x: nat) ensures Low(x) as int < 256 {}
// Requirement: A masked value fits in a byte.
lemma Sound4(x: bv8) ensures Mask(x) <= 255 {}
// Requirement: The absolute value is the number or its opposite.
lemma Sound5(x: int) ensures Abs(x) == x || Abs(x) == -x {}
// Requirement: The maximum dominates both arguments.
lemma Sound6(a: int, b: int) ensures Max(a, b) >= a && Max(a, b) >= b {}
// Requirement: Parsing either succeeds or fails.
lemma Sound7(n: int) ensures Parse(n).Ok? || Parse(n).Err? {}
// Requirement: No even number leaves a remainder.
lemma Sound8(n: int) requires Even(n) && n % 2 == 1 ensures false {}
// Requirement: No prime is below two.
lemma Absurd(p: int) requires Prime(p) && p < 2 ensures 1 < 0 {}
// Requirement: Zero is no prime.
lemma Sound9() requires Prime(0) ensures 0 == 1 {}
// Requirement: The square of a prime is at least the prime.
lemma Sound10(p: int) requires Prime(p) ensures p * p >= p {}
// Requirement: Two plus two makes four.
lemma Sound11() ensures 2 + 2 == 4 {}
// Requirement: Half is defined on every even number.
lemma Sound12(n: int) requires Even(n) ensures Half.requires(n) {}
// Requirement: A group with a member is not empty.
lemma Sound13(g: seq<int>, x: int) requires x in Members(g) ensures Members(g) != {} {}
// Requirement: The tail of an all-even list is all even.
lemma Sound14(s: seq<int>) requires |s| > 0 requires forall i :: 0 <= i < |s| ==> Even(s[i]) ensures forall i :: 0 <= i < |s| - 1 ==> Even(s[1..][i]) {}
// Requirement: Any two players can be ranked against each other.
lemma Sound15(a: int, b: int) ensures Score(a) <= Score(b) || Score(b) <= Score(a) {}
// Requirement: Whatever is P is Q, so a P thing is a Q thing.
lemma Sound16(a: int) requires forall x :: P(x) ==> Q(x) requires P(a) ensures Q(a) {}
// Requirement: The bonus makes every length positive.
lemma Sound17(l: List<int>) ensures Len(l) + Bonus > 0 {}
// Requirement: Adding nothing leaves the score alone.
lemma Sound18(a: int) ensures Score(a + 0) == Score(a) {}
// Requirement: Equality is reflexive.
lemma Sound19<T>(a: T) ensures a == a {}
// Requirement: Every element of the empty list is even.
lemma Sound20(s: seq<int>) requires s == [] ensures forall i :: 0 <= i < |s| ==> Even(s[i]) {}
// Requirement: The score of 2 is 6.
lemma Sound21() { assert Score(2) == 6; }
// Requirement: An error code is never below zero.
lemma Sound22(n: int) requires Parse(n).Err? ensures Parse(n).code >= 0 {}
// Requirement: A successful parse is not an error.
lemma Sound23(n: int) requires Parse(n).Ok? ensures !Parse(n).Err? {}
// Requirement: Outscoring someone means they do not outscore you.
lemma Sound24(a: int, b: int) requires Score(a) > Score(b) ensures !(Score(b) > Score(a)) {}
// Requirement: Sizes are at least 0.
lemma Sound25(s: seq<int>) ensures |s| >= 0 {}
// Requirement: Union is idempotent.
lemma Sound26(s: set<int>) ensures s + s == s {}
// Requirement: The members of a group belong to the union of both groups' members.
lemma Sound27(a: seq<int>, b: seq<int>) ensures Members(a) <= Members(a) + Members(b) {}
// Requirement: Prepending an element gives a non-empty list.
lemma Sound28(x: int, l: List<int>) ensures Cons(x, l) != Nil {}
// Requirement: Every number is even or not.
lemma Sound29(n: int) ensures Even(n) || !Even(n) {}
// Requirement: Twice a score is even.
lemma Sound30(a: int) ensures (2 * Score(a)) % 2 == 0 {}
// Requirement: The remainder of a score by ten is a single digit.
lemma Sound31(a: int) ensures 0 <= Score(a) % 10 < 10 {}
// Requirement: Applying the same function to equal values gives equal results.
lemma Sound32<A, B>(f: A -> B, a: A, b: A) requires a == b ensures f(a) == f(b) {}

// Requirement: Returns an even number.
method Loose1(n: int) returns (r: int) ensures Even(r) { r := 2 * n; }
// Requirement: The result is never negative.
method Loose2(n: int) returns (r: int) ensures r >= 0 { r := if n < 0 then 0 else n; }
// Requirement: The output is sorted.
method Loose3(s: seq<int>) returns (r: seq<int>) ensures IsSorted(r) { r := []; }
// Requirement: Returns the empty selection.
method Loose4(s: seq<int>) returns (r: seq<int>) ensures forall x :: x !in r { r := []; }
// Requirement: Picks a valid index.
method Loose5(s: seq<int>) returns (i: nat) requires |s| > 0 ensures i < |s| { i := 0; }
// Requirement: Only elements of the input are returned.
method Loose6(s: seq<int>) returns (r: seq<int>) ensures forall x :: x in r ==> x in s { r := s; }
// Requirement: Returns the smallest natural number.
method Loose7(n: int) returns (r: nat) ensures forall k: nat :: r <= k ensures r < 1 { r := 0; }
// Requirement: Scans the array without changing it.
method Loose8(a: array<int>) modifies a ensures a[..] == old(a[..]) {}
// Requirement: Rolls a die.
method Loose9(seed: int) returns (r: int) ensures 1 <= r <= 6 { r := seed % 6 + 1; }
// Requirement: Allocates a fresh buffer.
method Loose10(n: nat) returns (a: array<int>) ensures fresh(a) { a := new int[n]; }
// Requirement: Returns the index of an element of the list.
method Loose11(s: seq<int>) returns (i: int) requires |s| > 0 ensures 0 <= i < |s| { i := 0; }
// Requirement: The volume is between 0 and 10.
method Loose12(v: int) returns (r: int) ensures 0 <= r <= 10 { r := if v < 0 then 0 else if v > 10 then 10 else v; }
// Requirement: Generates a positive identifier.
method Loose13(v: nat) returns (r: int) ensures r > 0 { r := v + 1; }
// Requirement: This is unreachable.
method Loose14(v: nat) requires false {}

class Account<T> {
  var balance: nat
  var log: seq<T>
  predicate Valid() reads this { balance <= 1000 }
  // Requirement: A new account is empty.
  constructor (limit: nat) requires limit > 0 ensures balance == 0 { balance := 0; }
  // Requirement: The balance cannot go negative.
  lemma Member1() requires Valid() ensures balance >= 0 {}
  // Requirement: An untouched account stays valid.
  twostate lemma Member2() requires old(Valid()) && unchanged(this) ensures Valid() {}
  // Requirement: Interest never lowers the balance.
  method Member3() modifies this ensures balance >= old(balance) {}
  // Requirement: Logging preserves the invariant.
  method Member4(t: T) requires Valid() modifies this ensures Valid() { log := log + [t]; }
  // Requirement: Zero is within the limit.
  static lemma Member5() ensures 0 <= 1000 {}
}
trait Shape {
  function Area(): int ensures Area() >= 0
  // Requirement: Areas are sensible.
  lemma InTrait1() ensures Area() >= 0 {}
}
abstract module Order {
  type E
  predicate Le(a: E, b: E)
  // Requirement: Everything is at most itself.
  lemma Refl(a: E) ensures Le(a, a)
}
module Ints refines Order {
  type E = int
  predicate Le(a: E, b: E) { a <= b }
  // Requirement: Every integer is no greater than it is.
  lemma Refl... {}
}
