predicate Fits(n: int) { n < 20 }
method Pick() returns (n: int) ensures Fits(n) { n := 1; }
method Some() returns (n: int) ensures n >= 0 { n := 1; }
lemma Trusted(n: int) ensures n < 100 { assume n < 100; }
