function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

lemma SumOfParts(a: seq<int>, b: seq<int>)
  ensures Sum(a + b) == Sum(a) + Sum(b)
{
  if a == [] {
    assert a + b == b;
  } else {
    assert (a + b)[1..] == a[1..] + b;
  }
}

lemma SumAround(s: seq<int>, i: int)
  requires 0 <= i <= |s|
  ensures Sum(s[..i]) + Sum(s[i..]) == Sum(s)
