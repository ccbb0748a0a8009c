lemma SubsetSize(a: set<int>, b: set<int>)
  requires a <= b
  ensures |a| <= |b|
