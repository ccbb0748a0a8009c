function Power(base: int, n: nat): int {
  if n == 0 then 1 else base * Power(base, n - 1)
}

lemma PowerOfProduct(a: int, b: int, n: nat)
  ensures Power(a * b, n) == Power(a, n) * Power(b, n)
