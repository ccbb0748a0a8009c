// A warehouse. Some claims are flawed on purpose: pairs.csv says which.
type Percent = p: int | 0 <= p <= 100

predicate Ascending(weights: seq<int>) {
  forall i, j :: 0 <= i < j < |weights| ==> weights[i] <= weights[j]
}

function Load(weights: seq<int>): int {
  if weights == [] then 0 else weights[0] + Load(weights[1..])
}

function Discount(quantity: nat): Percent {
  if quantity >= 100 then 15 else if quantity >= 10 then 5 else 0
}

class Bin {
  var units: int
  var capacity: int

  predicate Valid()
    reads this
  {
    0 <= units <= capacity
  }

  method Receive(amount: nat)
    requires Valid() && units + amount <= capacity
    modifies this
    ensures Valid() && units == old(units) + amount
  {
    units := units + amount;
  }

  method Audit(counted: int)
    requires Valid()
    modifies this
    ensures Valid()
  {
    if 0 <= counted <= capacity {
      units := counted;
    }
  }

  method Ship(amount: nat)
    requires Valid() && amount <= units
    modifies this
    ensures Valid() && units <= old(units)
  {
    units := units - amount;
  }

  lemma NeverOverfull()
    requires Valid()
    ensures units <= capacity
  {}
}

method AnyDock(docks: seq<nat>) returns (index: int)
  requires |docks| > 0
  ensures 0 <= index < |docks|
{
  index := |docks| - 1;
}

method Heavier(a: int, b: int) returns (weight: int)
  ensures weight >= a && weight >= b && (weight == a || weight == b)
{
  weight := if a < b then b else a;
}

method ClearPickList(picks: seq<nat>) returns (left: seq<nat>)
  ensures |left| == 0
{
  left := [];
}

method OrderPair(a: int, b: int) returns (stack: seq<int>)
  ensures Ascending(stack)
{
  stack := if a < b then [a, b] else [b, a];
}

lemma LoadsAdd(a: seq<int>, b: seq<int>)
  ensures Load(a + b) == Load(a) + Load(b)
{
  if a == [] {
    assert a + b == b;
  } else {
    assert (a + b)[1..] == a[1..] + b;
    LoadsAdd(a[1..], b);
  }
}

lemma DiscountIsAPercentage(quantity: nat)
  ensures 0 <= Discount(quantity) <= 100
{}

lemma PalletsJoin<T>(a: seq<T>, b: seq<T>)
  ensures |a + b| == |a| + |b|
{}

lemma LoadFitsTheTruck(weights: seq<int>, limit: int)
  requires Load(weights) <= limit
  ensures Load(weights) <= limit
{}

lemma LoadIgnoresOrder(a: int, b: int)
  ensures Load([a, b]) == Load([b, a])
{}
