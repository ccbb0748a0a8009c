function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

function SumFrom(s: seq<int>, total: int): int {
  if s == [] then total else SumFrom(s[1..], total + s[0])
}

lemma SumFromZero(s: seq<int>)
  ensures SumFrom(s, 0) == Sum(s)
