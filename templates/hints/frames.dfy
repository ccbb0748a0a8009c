// Error: modifies clause|reads clause
// Only objects in the `modifies` clause, and new ones, may be changed: copy the rest. If a loop
// reassigns a variable that holds a new object, keep `fresh` of it as an invariant. A helper
// function needs a `reads` clause for each array or object that it looks into.
method Copy(a: array<int>) returns (b: array<int>)
  ensures fresh(b) && b[..] == a[..]
{
  b := new int[a.Length];
  forall k | 0 <= k < a.Length {
    b[k] := a[k];
  }
}
