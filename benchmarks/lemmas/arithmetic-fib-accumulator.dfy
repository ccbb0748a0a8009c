function Fib(n: nat): nat {
  if n < 2 then n else Fib(n - 1) + Fib(n - 2)
}

function FibFrom(n: nat, a: nat, b: nat): nat {
  if n == 0 then a else FibFrom(n - 1, b, a + b)
}

lemma FibFromStart(n: nat)
  ensures FibFrom(n, 0, 1) == Fib(n)
