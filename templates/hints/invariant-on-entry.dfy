// Error: invariant.* on entry
// The invariant must hold before the first iteration. Change the starting values, or guard the
// invariant so that it says nothing about an empty prefix.
method Largest(s: seq<int>) returns (best: int)
  requires |s| > 0
  ensures best in s && forall k :: 0 <= k < |s| ==> s[k] <= best
{
  best := s[0];
  var i := 1;
  while i < |s|
    invariant 1 <= i <= |s|
    invariant best in s && forall k :: 0 <= k < i ==> s[k] <= best
  {
    if s[i] > best {
      best := s[i];
    }
    i := i + 1;
  }
}
