// Error: decreases|termination
// Give a `decreases` expression that gets smaller on every iteration or call and never goes below
// zero. For an index that counts up, that is the distance to its bound.
function SumFrom(s: seq<int>, i: nat): int
  requires i <= |s|
  decreases |s| - i
{
  if i == |s| then 0 else s[i] + SumFrom(s, i + 1)
}
