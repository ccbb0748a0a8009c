function Power(base: int, n: nat): int {
  if n == 0 then 1 else base * Power(base, n - 1)
}

lemma PowerAdd(base: int, m: nat, n: nat)
  ensures Power(base, m + n) == Power(base, m) * Power(base, n)
