lemma BoundedSize(s: set<int>, n: nat)
  requires forall x :: x in s ==> 0 <= x < n
  ensures |s| <= n
