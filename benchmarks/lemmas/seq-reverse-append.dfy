function Reverse<T>(s: seq<T>): seq<T> {
  if s == [] then [] else Reverse(s[1..]) + [s[0]]
}

lemma ReverseAppend(a: seq<int>, b: seq<int>)
  ensures Reverse(a + b) == Reverse(b) + Reverse(a)
