// Build a sequence. Each postcondition is an invariant about the prefix that has been read.
method Distinct(s: seq<int>) returns (r: seq<int>)
  ensures forall x :: x in r <==> x in s
  ensures forall i, j :: 0 <= i < j < |r| ==> r[i] != r[j]
{
  r := [];
  var n := 0;
  while n < |s|
    invariant 0 <= n <= |s|
    invariant forall x :: x in r <==> x in s[..n]
    invariant forall i, j :: 0 <= i < j < |r| ==> r[i] != r[j]
  {
    if s[n] !in r {
      r := r + [s[n]];
    }
    assert s[..n + 1] == s[..n] + [s[n]];
    n := n + 1;
  }
  assert s[..n] == s;
}
