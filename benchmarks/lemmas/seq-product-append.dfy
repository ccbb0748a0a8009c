function Product(s: seq<int>): int {
  if |s| == 0 then 1 else s[0] * Product(s[1..])
}

lemma ProductAppend(a: seq<int>, b: seq<int>)
  ensures Product(a + b) == Product(a) * Product(b)
