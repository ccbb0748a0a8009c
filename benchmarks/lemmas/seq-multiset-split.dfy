lemma MultisetSplit(s: seq<int>, i: int)
  requires 0 <= i <= |s|
  ensures multiset(s) == multiset(s[..i]) + multiset(s[i..])
