function Reverse<T>(s: seq<T>): seq<T> {
  if s == [] then [] else Reverse(s[1..]) + [s[0]]
}

lemma ReverseTwice(s: seq<int>)
  ensures Reverse(Reverse(s)) == s
