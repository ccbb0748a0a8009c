function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

lemma SumPrefix(s: seq<int>, i: int)
  requires 0 <= i < |s|
  ensures Sum(s[..i + 1]) == Sum(s[..i]) + s[i]
