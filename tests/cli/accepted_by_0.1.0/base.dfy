predicate Fits(n: int) { n < 10 }
method Pick() returns (n: int) ensures Fits(n) { n := 1; }
method Some() returns (n: int) ensures n > 0 { n := 1; }
lemma Gone(n: nat) ensures n + 1 > 0 { }
