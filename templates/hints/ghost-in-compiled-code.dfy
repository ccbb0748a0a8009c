// Error: ghost|specification context|compil
// Compiled code cannot call a ghost function or test an unbounded quantifier. Compute the value
// with a loop, and mention the ghost function only in the invariant.
function Factorial(n: nat): nat {
  if n == 0 then 1 else n * Factorial(n - 1)
}

method ComputeFactorial(n: nat) returns (r: nat)
  ensures r == Factorial(n)
{
  r := 1;
  var i := 0;
  while i < n
    invariant i <= n && r == Factorial(i)
  {
    i := i + 1;
    r := i * r;
  }
}
