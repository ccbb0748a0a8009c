// Error: precondition
// Establish the callee's precondition before the call: by a branch, a loop invariant or a lemma.
// You may not add a precondition to the declaration that you are writing.
method Head(s: seq<int>) returns (x: int)
  requires s != []
  ensures x == s[0]
{
  x := s[0];
}

method HeadOrZero(s: seq<int>) returns (x: int)
  ensures s != [] ==> x == s[0]
{
  x := 0;
  if s != [] {
    x := Head(s);
  }
}
