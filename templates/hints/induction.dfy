// Error: postcondition|assertion
// Code: \blemma\b
// Needs: recursion
// Follow the recursion of the function in the contract: the same cases, and a call to the lemma
// wherever the function calls itself. If the step is too weak, prove a more general helper lemma.
function Count(s: seq<int>, x: int): nat {
  if s == [] then 0 else (if s[0] == x then 1 else 0) + Count(s[1..], x)
}

lemma CountOfConcatenation(a: seq<int>, b: seq<int>, x: int)
  ensures Count(a + b, x) == Count(a, x) + Count(b, x)
{
  if a == [] {
    assert a + b == b;
  } else {
    assert (a + b)[1..] == a[1..] + b;
    CountOfConcatenation(a[1..], b, x);
  }
}
