function Power(base: int, n: nat): int {
  if n == 0 then 1 else base * Power(base, n - 1)
}

lemma PowerOfPower(base: int, m: nat, n: nat)
  ensures Power(Power(base, m), n) == Power(base, m * n)
