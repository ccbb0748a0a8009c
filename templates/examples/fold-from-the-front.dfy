// The function recurses on the tail, so the invariant speaks of what is still to be added.
function Sum(s: seq<int>): int {
  if s == [] then 0 else s[0] + Sum(s[1..])
}

method Total(s: seq<int>) returns (total: int)
  ensures total == Sum(s)
{
  total := 0;
  var i := 0;
  while i < |s|
    invariant 0 <= i <= |s|
    invariant total + Sum(s[i..]) == Sum(s)
  {
    assert s[i..][1..] == s[i + 1..];
    total := total + s[i];
    i := i + 1;
  }
}
