function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

lemma SumLast(s: seq<int>, x: int)
  ensures Sum(s + [x]) == Sum(s) + x
