function SumRange(low: int, high: int): int
  decreases high - low
{
  if low >= high then 0 else low + SumRange(low + 1, high)
}

lemma SumRangeSplit(low: int, middle: int, high: int)
  requires low <= middle <= high
  ensures SumRange(low, high) == SumRange(low, middle) + SumRange(middle, high)
