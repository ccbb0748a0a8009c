lemma MultipleMod(k: nat, d: int)
  requires d > 0
  ensures (k * d) % d == 0
