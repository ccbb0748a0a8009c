// Error: postcondition|invariant|assertion
// Code: \b(set|multiset|map)\b
// Dafny knows the size of a set only from how it is built. Assert that the set equals a disjoint
// union, or a smaller set plus one element, and the sizes follow.
lemma SubsetIsNoLarger(a: set<int>, b: set<int>)
  requires a <= b
  ensures |a| <= |b|
{
  assert b == a + (b - a);
}
