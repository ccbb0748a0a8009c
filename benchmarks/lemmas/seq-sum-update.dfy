function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

lemma SumUpdate(s: seq<int>, i: int, x: int)
  requires 0 <= i < |s|
  ensures Sum(s[i := x]) == Sum(s) - s[i] + x
