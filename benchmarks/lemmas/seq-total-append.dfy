function Total(s: seq<int>): int {
  if s == [] then 0 else Total(s[..|s| - 1]) + s[|s| - 1]
}

lemma TotalAppend(a: seq<int>, b: seq<int>)
  ensures Total(a + b) == Total(a) + Total(b)
