function Members(s: seq<int>): set<int> {
  if s == [] then {} else {s[0]} + Members(s[1..])
}

lemma MembersAppend(a: seq<int>, b: seq<int>)
  ensures Members(a + b) == Members(a) + Members(b)
