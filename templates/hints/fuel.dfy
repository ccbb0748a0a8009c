// Error: postcondition|assertion|invariant|precondition
// Code: \w\((?:[^()]*, *)?(?:\[[^\]]|[1-9])|\[\w[^\]]*,[^\]]*\]
// Needs: recursion
// Dafny unfolds a recursive function only once or twice, which is its fuel. To see further,
// assert its value at each step between. Prefer that to `{:fuel}`, which slows the whole file.
function Total(s: seq<int>): int {
  if s == [] then 0 else s[0] + Total(s[1..])
}

lemma TotalOfThree(a: int, b: int, c: int)
  ensures Total([a, b, c]) == a + b + c
{
  assert [a, b, c][1..] == [b, c] && [b, c][1..] == [c];
  assert Total([c]) == c;
  assert Total([b, c]) == b + c;
}
