datatype Option<T> = None | Some(value: T)

predicate IsLeap(year: int) {
  year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

predicate Answers(year: int, answer: string) {
  var yes := "yes";
  answer in {yes, "no"} && (answer == yes <==> IsLeap(year))
}

method Difference(total: int, part: int) returns (rest: int)
  ensures rest + part == total

method Largest(a: int, b: int, c: int) returns (m: int)
  ensures m >= a && m >= b && m >= c
  ensures m == a || m == b || m == c

method InOrder(a: int, b: int) returns (low: int, high: int)
  ensures low <= high
  ensures (low == a && high == b) || (low == b && high == a)

method Ask(year: int) returns (answer: string)
  ensures Answers(year, answer)

method Get(m: map<int, string>, key: int) returns (found: Option<string>)
  ensures found.Some? <==> key in m
  ensures found.Some? ==> found.value == m[key]

method Both(x: int, y: int) returns (pair: (int, int))
  ensures pair.0 == x + y && pair.1 + y == x

method Covers(a: set<int>, b: set<int>) returns (code: int)
  ensures !(a <= b) ==> code == 1
  ensures a <= b ==> code == 0

method Halves(s: seq<int>, n: nat) returns (front: seq<int>, back: seq<int>)
  requires n <= |s|
  ensures |front| == n && front + back == s

function Clamp(x: int, low: int, high: int): (r: int)
  requires low <= high
  ensures low <= x <= high ==> r == x
  ensures x < low ==> r == low
  ensures x > high ==> r == high
