lemma NeighboursInOrder(s: seq<int>, i: int, j: int)
  requires forall k, l :: 0 <= k < l < |s| && l == k + 1 ==> s[k] <= s[l]
  requires 0 <= i <= j < |s|
  ensures s[i] <= s[j]
