function Factorial(n: nat): int {
  if n == 0 then 1 else n * Factorial(n - 1)
}

function FactorialTimes(n: nat, factor: int): int {
  if n == 0 then factor else FactorialTimes(n - 1, n * factor)
}

lemma FactorialTimesOne(n: nat)
  ensures FactorialTimes(n, 1) == Factorial(n)
