// Error: postcondition
// Code: \b(while|for)\b
// After a loop, Dafny knows only the invariants and that the guard is false. Write each
// postcondition as an invariant with the bound replaced by the index, and bound the index.
method Contains(s: seq<int>, x: int) returns (found: bool)
  ensures found <==> exists k :: 0 <= k < |s| && s[k] == x
{
  found := false;
  var i := 0;
  while i < |s|
    invariant 0 <= i <= |s|
    invariant found <==> exists k :: 0 <= k < i && s[k] == x
  {
    found := found || s[i] == x;
    i := i + 1;
  }
}
