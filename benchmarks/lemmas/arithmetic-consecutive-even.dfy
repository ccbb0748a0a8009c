lemma ConsecutiveEven(n: nat)
  ensures (n * (n + 1)) % 2 == 0
