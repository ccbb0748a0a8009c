// Error: index.*out of range|bound.*(out of range|below|above)
// A loop forgets the range of its index unless an invariant states it. Put that invariant first,
// since each is checked using only those above it, and put a guard before the access it protects.
method LeadingZeros(s: seq<int>) returns (n: nat)
  ensures n <= |s| && forall k :: 0 <= k < n ==> s[k] == 0
{
  n := 0;
  while n < |s| && s[n] == 0
    invariant n <= |s|
    invariant forall k :: 0 <= k < n ==> s[k] == 0
  {
    n := n + 1;
  }
}
