function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

lemma SumSplit(s: seq<int>, i: int)
  requires 0 <= i <= |s|
  ensures Sum(s) == Sum(s[..i]) + Sum(s[i..])
