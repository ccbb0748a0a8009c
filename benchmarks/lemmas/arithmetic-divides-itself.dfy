// With this option `predicate` is ghost in Dafny 4, as it is in 2.3.
module {:options "/functionSyntax:3"} Divisibility {
  predicate Divides(d: int, n: int) {
    exists k :: Times(d, k) == n
  }

  function Times(a: int, b: int): int {
    a * b
  }

  lemma DividesItself(n: int)
    ensures Divides(n, n)
}
