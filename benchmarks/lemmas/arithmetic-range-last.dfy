function SumRange(low: int, high: int): int
  decreases high - low
{
  if low >= high then 0 else low + SumRange(low + 1, high)
}

lemma SumRangeLast(low: int, high: int)
  requires low <= high
  ensures SumRange(low, high + 1) == SumRange(low, high) + high
