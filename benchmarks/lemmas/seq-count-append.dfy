function Count(s: seq<int>, x: int): nat {
  if s == [] then 0 else (if s[0] == x then 1 else 0) + Count(s[1..], x)
}

lemma CountAppend(a: seq<int>, b: seq<int>, x: int)
  ensures Count(a + b, x) == Count(a, x) + Count(b, x)
