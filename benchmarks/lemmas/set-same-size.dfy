lemma SameSizeSubset(a: set<int>, b: set<int>)
  requires a <= b && |a| == |b|
  ensures a == b
