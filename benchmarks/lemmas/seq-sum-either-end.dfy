function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

function Total(s: seq<int>): int {
  if s == [] then 0 else Total(s[..|s| - 1]) + s[|s| - 1]
}

lemma EitherEnd(s: seq<int>)
  ensures Sum(s) == Total(s)
