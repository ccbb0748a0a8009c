// Error: postcondition|assertion|such-that|existence
// Code: \bexists\b|:\|
// To prove that something exists, assert the property of one value that you name.
predicate IsPair(s: seq<int>, i: int) {
  0 <= i < |s| - 1 && s[i] == s[i + 1]
}

lemma RepeatsAtTheSeam(s: seq<int>, x: int, longer: seq<int>)
  requires longer == s + [x, x]
  ensures exists i :: IsPair(longer, i)
{
  assert IsPair(longer, |s|);
}
