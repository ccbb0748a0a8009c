// Error: postcondition|invariant|assertion
// Code: \.\.
// Dafny does not see that two slices are equal until it is asked. Assert the equality that lets a
// recursive function unfold, and `s[..|s|] == s` after the loop.
function Sum(s: seq<int>): int {
  if s == [] then 0 else Sum(s[..|s| - 1]) + s[|s| - 1]
}

method Total(s: seq<int>) returns (total: int)
  ensures total == Sum(s)
{
  total := 0;
  var i := 0;
  while i < |s|
    invariant 0 <= i <= |s|
    invariant total == Sum(s[..i])
  {
    assert s[..i + 1][..i] == s[..i];
    total := total + s[i];
    i := i + 1;
  }
  assert s[..|s|] == s;
}
