// Nested loops. Swaps keep the multiset, and the sorted prefix is below all that follows it.
method Sort(a: array<int>)
  modifies a
  ensures forall i, j :: 0 <= i < j < a.Length ==> a[i] <= a[j]
  ensures multiset(a[..]) == old(multiset(a[..]))
{
  var done := 0;
  while done < a.Length
    invariant 0 <= done <= a.Length
    invariant forall i, j :: 0 <= i < done && i < j < a.Length ==> a[i] <= a[j]
    invariant multiset(a[..]) == old(multiset(a[..]))
  {
    var least, next := done, done + 1;
    while next < a.Length
      invariant done <= least < next <= a.Length
      invariant forall k :: done <= k < next ==> a[least] <= a[k]
    {
      if a[next] < a[least] {
        least := next;
      }
      next := next + 1;
    }
    a[done], a[least] := a[least], a[done];
    done := done + 1;
  }
}
