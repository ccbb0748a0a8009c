// Error: invariant.* maintained
// The invariant is wrong, or it needs another beside it. The index reaches its bound, so write
// `i <= n`. When the loop changes an array, also say what the part not yet visited holds.
method Double(a: array<int>)
  modifies a
  ensures forall k :: 0 <= k < a.Length ==> a[k] == 2 * old(a[k])
{
  var i := 0;
  while i < a.Length
    invariant 0 <= i <= a.Length
    invariant forall k :: 0 <= k < i ==> a[k] == 2 * old(a[k])
    invariant forall k :: i <= k < a.Length ==> a[k] == old(a[k])
  {
    a[i] := 2 * a[i];
    i := i + 1;
  }
}
