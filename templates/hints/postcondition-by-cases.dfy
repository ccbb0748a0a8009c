// Error: postcondition
// Code: \A(?!lemma\b)
// Check that the body is right for every input that the preconditions allow, the empty and the
// equal cases too. If it is, assert the failing clause in each branch to see which lacks a fact.
method Clamp(x: int, low: int, high: int) returns (r: int)
  requires low <= high
  ensures low <= r <= high
  ensures low <= x <= high ==> r == x
{
  if x < low {
    r := low;
  } else if x > high {
    r := high;
  } else {
    r := x;
  }
}
