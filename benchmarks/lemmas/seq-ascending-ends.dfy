predicate Ascending(s: seq<int>) {
  |s| <= 1 || (s[0] <= s[1] && Ascending(s[1..]))
}

lemma AscendingBetween(s: seq<int>, i: int, j: int)
  requires Ascending(s)
  requires 0 <= i <= j < |s|
  ensures s[i] <= s[j]
