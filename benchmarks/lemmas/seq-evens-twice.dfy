function Evens(s: seq<int>): seq<int> {
  if s == [] then []
  else if s[0] % 2 == 0 then [s[0]] + Evens(s[1..])
  else Evens(s[1..])
}

lemma EvensTwice(s: seq<int>)
  ensures Evens(Evens(s)) == Evens(s)
