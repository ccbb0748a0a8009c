function Flatten(rows: seq<seq<int>>): seq<int> {
  if rows == [] then [] else rows[0] + Flatten(rows[1..])
}

lemma FlattenAppend(a: seq<seq<int>>, b: seq<seq<int>>)
  ensures Flatten(a + b) == Flatten(a) + Flatten(b)
