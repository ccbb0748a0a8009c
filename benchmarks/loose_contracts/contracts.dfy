// Contracts that are weak or exact for their requirements in pairs.csv. The labels are
// model-labelled. No method has a body, since only the contracts are examined.

datatype Maybe = Nothing | Just(value: int)
datatype Parsed = Parsed(value: int) | Failure(reason: string)
datatype Point = Point(x: int, y: int)
datatype Bid = Bid(bidder: nat, amount: nat)

ghost predicate Sorted(s: seq<int>) { forall i, j :: 0 <= i < j < |s| ==> s[i] <= s[j] }
function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }

method WeakDistance(a: int, b: int) returns (d: int)
  ensures d == a - b || d == b - a

method WeakTotal(s: seq<nat>) returns (t: nat)
  ensures forall i :: 0 <= i < |s| ==> s[i] <= t

method WeakColdest(a: array<int>) returns (m: int)
  requires a.Length > 0
  ensures forall i :: 0 <= i < a.Length ==> m <= a[i]

method WeakWarmest(s: seq<int>) returns (m: int)
  requires |s| > 0
  ensures m in s && m >= s[0]

method WeakSort(a: array<int>)
  modifies a
  ensures Sorted(a[..])

method WeakOrdered(s: seq<int>) returns (r: seq<int>)
  ensures multiset(r) == multiset(s)

method WeakEvens(s: seq<int>) returns (r: seq<int>)
  ensures forall x :: x in r ==> x in s && x % 2 == 0

method WeakFirstZero(s: seq<int>) returns (i: int)
  ensures -1 <= i < |s|
  ensures i >= 0 ==> s[i] == 0
  ensures i == -1 ==> 0 !in s

method WeakAnyFree(seats: seq<bool>) returns (free: bool)
  ensures free ==> true in seats

method WeakVowels(word: string) returns (n: nat)
  ensures n <= |word|

method WeakReverse(a: array<int>)
  modifies a
  ensures multiset(a[..]) == multiset(old(a[..]))

method WeakShared(a: set<int>, b: set<int>) returns (r: set<int>)
  ensures r <= a && r <= b

method WeakLookUp(prices: map<int, int>, item: int) returns (r: Maybe)
  ensures r.Just? ==> item in prices && r.value == prices[item]

method WeakDivide(n: nat, d: nat) returns (q: nat, r: nat)
  requires d > 0
  ensures q * d + r == n

method WeakMirror(p: Point) returns (q: Point)
  ensures q.x == -p.x

method WeakRaised(a: array<int>) returns (b: array<int>)
  ensures b.Length == a.Length
  ensures forall i :: 0 <= i < a.Length ==> b[i] > a[i]

method WeakClamp(level: int) returns (r: int)
  ensures 0 <= r <= 10
  ensures 0 <= level <= 10 ==> r == level

method WeakRoot(n: nat) returns (r: nat)
  ensures r * r <= n

method WeakGcd(a: nat, b: nat) returns (g: nat)
  requires a > 0 && b > 0
  ensures g > 0 && a % g == 0 && b % g == 0

method WeakSqueeze(text: string) returns (r: string)
  ensures ' ' !in r && |r| <= |text|

method WeakMidpoint(a: real, b: real) returns (m: real)
  requires a <= b
  ensures a <= m <= b

method WeakStore(a: array<int>, i: nat, v: int)
  requires i < a.Length
  modifies a
  ensures a[i] == v

class Account {
  var balance: nat
  var owner: nat

  method WeakDeposit(amount: nat)
    modifies this
    ensures balance >= old(balance) + amount

  method ExactWithdraw(amount: nat)
    requires amount <= balance
    modifies this
    ensures balance == old(balance) - amount

  method ExactAccrue()
    modifies this
    ensures balance >= old(balance)
}

method WeakLast(s: seq<int>, key: int) returns (i: nat)
  requires key in s
  ensures i < |s| && s[i] == key

method ExactDistance(a: int, b: int) returns (d: int)
  ensures d >= 0 && (d == a - b || d == b - a)

method ExactTotal(s: seq<int>) returns (t: int)
  ensures t == Sum(s)

method ExactSort(a: array<int>)
  modifies a
  ensures Sorted(a[..]) && multiset(a[..]) == multiset(old(a[..]))

method ExactPosition(s: seq<int>) returns (i: nat)
  requires |s| > 0
  ensures i < |s| && forall k :: 0 <= k < |s| ==> s[i] <= s[k]

method ExactLongest(words: seq<string>) returns (w: string)
  requires |words| > 0
  ensures w in words && forall k :: 0 <= k < |words| ==> |words[k]| <= |w|

method ExactBest(bids: seq<Bid>) returns (b: Bid)
  requires |bids| > 0
  ensures b in bids && forall other :: other in bids ==> other.amount <= b.amount

method ExactByAmount(bids: seq<Bid>) returns (r: seq<Bid>)
  ensures multiset(r) == multiset(bids)
  ensures forall i, j :: 0 <= i < j < |r| ==> r[i].amount <= r[j].amount

method ExactListed(s: set<int>) returns (r: seq<int>)
  ensures multiset(r) == multiset(s)

method ExactDivisor(n: nat) returns (d: nat)
  requires n > 0
  ensures d > 0 && n % d == 0

method ExactSeat(free: set<nat>) returns (seat: nat)
  requires free != {}
  ensures seat in free

method ExactOccurs(s: seq<int>, key: int) returns (found: bool, i: nat)
  ensures found <==> key in s
  ensures found ==> i < |s| && s[i] == key

method ExactDigit(c: char) returns (r: Parsed)
  ensures r.Parsed? <==> '0' <= c <= '9'
  ensures r.Parsed? ==> r.value == c as int - '0' as int

method ExactBound(a: int, b: int) returns (r: int)
  ensures r >= a && r >= b

method ExactEmpty(basket: seq<nat>) returns (r: nat)
  ensures basket == [] ==> r == 0

method ExactFront(a: array<int>)
  modifies a
  ensures multiset(a[..]) == multiset(old(a[..]))
  ensures forall i, j :: 0 <= i < j < a.Length && a[j] < 0 ==> a[i] < 0

method ExactSearch(s: seq<int>, key: int) returns (i: int)
  ensures i < |s| && (i >= 0 ==> s[i] == key) && (i < 0 ==> key !in s)

method ExactLength(s: seq<int>) returns (r: seq<int>)
  ensures |r| == |s|

method ExactCeiling(s: seq<nat>) returns (r: nat)
  ensures forall i :: 0 <= i < |s| ==> s[i] <= r

method ExactMode(s: seq<int>) returns (m: int)
  requires |s| > 0
  ensures m in s && forall x :: x in s ==> multiset(s)[x] <= multiset(s)[m]

method ExactNearest(s: seq<int>) returns (m: int)
  requires |s| > 0
  ensures m in s && forall x :: x in s ==> m * m <= x * x

method ExactDistinct(s: seq<int>) returns (r: seq<int>)
  ensures forall x :: x in r <==> x in s
  ensures forall i, j :: 0 <= i < j < |r| ==> r[i] != r[j]

method ExactSplit(bill: nat) returns (a: nat, b: nat)
  ensures a + b == bill

method ExactPair(s: seq<int>, target: int) returns (i: nat, j: nat)
  requires exists p, q :: 0 <= p < q < |s| && s[p] + s[q] == target
  ensures i < j < |s| && s[i] + s[j] == target
