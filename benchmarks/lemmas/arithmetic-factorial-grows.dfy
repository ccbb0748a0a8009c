function Factorial(n: nat): int {
  if n == 0 then 1 else n * Factorial(n - 1)
}

lemma FactorialGrows(m: nat, n: nat)
  requires m <= n
  ensures Factorial(m) <= Factorial(n)
