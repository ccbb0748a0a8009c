predicate Distinct(s: seq<int>) {
  forall i, j :: 0 <= i < j < |s| ==> s[i] != s[j]
}

function Members(s: seq<int>): set<int> {
  if s == [] then {} else {s[0]} + Members(s[1..])
}

lemma DistinctSize(s: seq<int>)
  requires Distinct(s)
  ensures |Members(s)| == |s|
