// A loop in place of an exponential definition: carry as many values as the recursion needs.
function Fibonacci(n: nat): nat {
  if n < 2 then n else Fibonacci(n - 1) + Fibonacci(n - 2)
}

method ComputeFibonacci(n: nat) returns (current: nat)
  ensures current == Fibonacci(n)
{
  current := 0;
  var next, i := 1, 0;
  while i < n
    invariant 0 <= i <= n
    invariant current == Fibonacci(i) && next == Fibonacci(i + 1)
  {
    current, next := next, current + next;
    i := i + 1;
  }
}
