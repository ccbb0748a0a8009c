function Doubled(s: seq<int>): seq<int> {
  if s == [] then [] else [2 * s[0]] + Doubled(s[1..])
}

lemma DoubledAppend(a: seq<int>, b: seq<int>)
  ensures Doubled(a + b) == Doubled(a) + Doubled(b)
