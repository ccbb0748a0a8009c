function Evens(s: seq<int>): seq<int> {
  if s == [] then []
  else if s[0] % 2 == 0 then [s[0]] + Evens(s[1..])
  else Evens(s[1..])
}

lemma EvensAppend(a: seq<int>, b: seq<int>)
  ensures Evens(a + b) == Evens(a) + Evens(b)
