function Gcd(a: nat, b: nat): nat
  decreases b
{
  if b == 0 then a else Gcd(b, a % b)
}

lemma GcdPositive(a: nat, b: nat)
  requires a > 0
  ensures Gcd(a, b) > 0
