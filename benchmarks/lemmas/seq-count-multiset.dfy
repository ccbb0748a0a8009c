function Count(s: seq<int>, x: int): nat {
  if s == [] then 0 else (if s[0] == x then 1 else 0) + Count(s[1..], x)
}

lemma CountIsMultiplicity(s: seq<int>, x: int)
  ensures Count(s, x) == multiset(s)[x]
