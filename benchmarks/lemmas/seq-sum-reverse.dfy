function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

function Reverse<T>(s: seq<T>): seq<T> {
  if s == [] then [] else Reverse(s[1..]) + [s[0]]
}

lemma SumReverse(s: seq<int>)
  ensures Sum(Reverse(s)) == Sum(s)
