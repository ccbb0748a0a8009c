method Partition(a: array<int>) returns (low: int)
  modifies a
  ensures 0 <= low <= a.Length
  ensures forall j, k :: 0 <= j < low <= k < a.Length ==> a[j] < a[k]
{
  low := 0;
  var high := a.Length;
  while low < high {
    if a[low] < 1 {
      low := low + 1;
    } else {
      a[low], a[high - 1], high := a[high - 1], a[low], high - 1;
    }
  }
}
