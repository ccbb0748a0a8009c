ghost function Weight(item: int): int

ghost function Total(items: seq<int>): int {
  if |items| == 0 then 0 else Weight(items[0]) + Total(items[1..])
}

ghost method Weigh(items: seq<int>) returns (total: int)
  ensures total == Total(items)
{
  total := 0;
  var i := 0;
  while i < |items| {
    total := total + Weight(items[i]);
    i := i + 1;
  }
}
