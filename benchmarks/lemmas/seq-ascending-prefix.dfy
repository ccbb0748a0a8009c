predicate Ascending(s: seq<int>) {
  |s| <= 1 || (s[0] <= s[1] && Ascending(s[1..]))
}

lemma AscendingPrefix(s: seq<int>, n: int)
  requires Ascending(s)
  requires 0 <= n <= |s|
  ensures Ascending(s[..n])
