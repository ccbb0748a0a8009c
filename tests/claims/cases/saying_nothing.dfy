// Each contract says less than its requirement, in a way that needs no model to see.
datatype Outcome = Done(size: nat) | Refused

// Requirement: A frame of more than 512 bytes is refused.
method Admit(size: nat) returns (o: Outcome)
  ensures size > 512 && size < 256 ==> o.Refused?
  ensures o.Done? ==> o.size == size

// Requirement: An oversized frame is refused.
function Screen(size: nat): Outcome
  requires size < 256
  ensures size > 512 ==> Screen(size).Refused?
{ Done(size) }

// Requirement: A refused frame is a large one.
method Refusal(size: nat) returns (o: Outcome)
  ensures o.Refused? ==> o.Done? ==> size > 512

class Account {
  var balance: nat

  // Requirement: An overdrawn account is reset.
  method Settle()
    modifies this
    ensures balance == 0 <== old(balance) < 0
}

// Requirement: If the list is not empty, some entry is the largest.
lemma HasLargest(s: seq<int>)
  ensures s != [] ==> exists i :: 0 <= i < |s| ==> forall x :: x in s ==> x <= s[i]

ghost predicate Holds(s: seq<int>, key: int) { exists i :: 0 <= i < |s| ==> s[i] == key }

// Requirement: The key is in the list afterwards.
method Put(s: seq<int>, key: int) returns (r: seq<int>)
  ensures |r| == |s| + 1 && Holds(r, key)

// Requirement: Returns half of the number, rounded down.
method Half(n: nat) returns (h: nat)
  ensures -1 <= 2 * h - n <= 1

// Requirement: Returns the quotient; the error code is non-zero exactly when the divisor is zero.
method Quotient(a: nat, b: nat) returns (q: nat, err: int)
  ensures err != 0 <==> b == 0
  ensures b != 0 ==> q <= a

// Requirement: Returns the smaller and the larger of the two.
method Bounds(a: int, b: int) returns (low: int, high: int)
  ensures low == if a < b then a else b
