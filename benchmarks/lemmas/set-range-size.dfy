function Range(low: int, high: int): set<int>
  decreases high - low
{
  if low >= high then {} else {low} + Range(low + 1, high)
}

lemma RangeSize(low: int, high: int)
  requires low <= high
  ensures |Range(low, high)| == high - low
