// Change an array in place. One invariant covers the part that is done, one the part that is not.
method Reverse(a: array<int>)
  modifies a
  ensures forall k :: 0 <= k < a.Length ==> a[k] == old(a[a.Length - 1 - k])
{
  var low, high := 0, a.Length - 1;
  while low < high
    invariant 0 <= low <= high + 1 && low + high == a.Length - 1
    invariant forall k :: 0 <= k < low || high < k < a.Length ==> a[k] == old(a[a.Length - 1 - k])
    invariant forall k :: low <= k <= high ==> a[k] == old(a[k])
  {
    a[low], a[high] := a[high], a[low];
    low, high := low + 1, high - 1;
  }
}
