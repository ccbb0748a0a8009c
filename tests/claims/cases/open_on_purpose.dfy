// Each requirement leaves open just what its contract leaves open.
datatype Status = Fine | Missing

// Requirement: Returns the quotient; the error code is non-zero exactly when the divisor is zero.
method Quotient(a: nat, b: nat) returns (q: nat, err: int)
  ensures err != 0 <==> b == 0
  ensures b != 0 ==> q == a / b

// Requirement: Returns the price of the item and the status of the look-up.
method Price(prices: map<int, int>, item: int) returns (price: int, status: Status)
  ensures if item in prices then status.Fine? && price == prices[item] else status.Missing?

// Requirement: Returns the first entry, and tells whether that failed.
method Head(s: seq<int>) returns (x: int, failed: bool)
  ensures failed == (s == [])
  ensures failed || x == s[0]

// Requirement: Returns the order of the two numbers: negative, zero or positive.
method Compare(a: int, b: int) returns (c: int)
  ensures c < 0 <==> a < b
  ensures c == 0 <==> a == b

ghost predicate SameSign(x: int, y: int) { (x < 0 <==> y < 0) && (x > 0 <==> y > 0) }

// Requirement: Gives the comparison of the lengths, as a sorting routine expects it.
method ByLength(s: string, t: string) returns (c: int)
  ensures SameSign(c, |s| - |t|)

// Requirement: Returns the exit status of the run.
method ExitStatus(errors: nat) returns (status: nat)
  ensures status == 0 <==> errors == 0

// Requirement: Returns the position of the only key, with negative values meaning that it is absent.
method Position(key: int, held: int) returns (i: int)
  ensures key == held ==> i == 2
  ensures key != held ==> i < 0

// Requirement: Returns the middle of the two marks.
method Middle(a: int, b: int) returns (m: int)
  ensures -1 <= 2 * m - (a + b) <= 1

// Requirement: Returns the amount rounded to tens.
method Tens(n: nat) returns (r: nat)
  ensures r % 10 == 0 && n - 10 < r < n + 10

// Requirement: Reserves the room for n entries.
method Reserve(n: nat) returns (room: nat)
  ensures room >= n

// Requirement: Returns the new capacity, which is at least twice the old one.
method Grown(n: nat) returns (capacity: nat)
  ensures capacity >= 2 * n

// Requirement: There is a guest such that, if that guest drinks, all three drink.
lemma Drinker(drinkers: set<int>)
  ensures exists g :: g in drinkers ==> {1, 2, 3} <= drinkers

class Counter {
  var count: nat

  // Requirement: A counter that is no longer zero has been ticked once.
  method Start()
    requires count == 0
    modifies this
    ensures count != 0 ==> count == 1
}

// Requirement: A new array is empty.
method Made(a: array<int>) returns (b: array<int>)
  ensures fresh(b) ==> b.Length == 0
