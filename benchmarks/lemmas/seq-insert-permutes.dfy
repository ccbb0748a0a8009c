function Inserted(x: int, s: seq<int>): seq<int> {
  if s == [] then [x] else if x <= s[0] then [x] + s else [s[0]] + Inserted(x, s[1..])
}

lemma InsertedPermutes(x: int, s: seq<int>)
  ensures multiset(Inserted(x, s)) == multiset(s) + multiset{x}
