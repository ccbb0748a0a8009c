function Unfinished(x: int): int
  ensures Unfinished(x) > 0

function Rate(x: int): int { Unfinished(x) }

lemma RateIsPositive(x: int)
  ensures Rate(x) > 0
{}

function Idle(x: int): int { Unfinished(x) }

ghost predicate Rare(x: int)

type Found = x: int | x == 0 || Rare(x)

function Failing(): Found { 7 }

const Least: int := Failing()

lemma Find() returns (r: int)
  ensures r == 0 || Rare(r)
{ r := Least; }
