// A function's body is one expression. Its own postcondition is the induction hypothesis, and
// assertions may stand before any subexpression.
function Without(s: seq<int>, x: int): (r: seq<int>)
  ensures multiset(r) == multiset(s)[x := 0]
{
  if s == [] then
    []
  else
    assert s == [s[0]] + s[1..];
    (if s[0] == x then [] else [s[0]]) + Without(s[1..], x)
}
