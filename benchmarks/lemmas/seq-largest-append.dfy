function Largest(s: seq<int>): int
  requires |s| > 0
{
  if |s| == 1 then s[0] else if s[0] > Largest(s[1..]) then s[0] else Largest(s[1..])
}

lemma LargestAppend(a: seq<int>, b: seq<int>)
  requires |a| > 0 && |b| > 0
  ensures Largest(a + b) >= Largest(b)
