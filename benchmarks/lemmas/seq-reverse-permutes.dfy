function Reverse<T>(s: seq<T>): seq<T> {
  if s == [] then [] else Reverse(s[1..]) + [s[0]]
}

lemma ReversePermutes(s: seq<int>)
  ensures multiset(Reverse(s)) == multiset(s)
