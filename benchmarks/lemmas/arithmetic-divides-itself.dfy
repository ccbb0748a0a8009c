predicate Divides(d: int, n: int) {
  exists k :: Times(d, k) == n
}

function Times(a: int, b: int): int {
  a * b
}

lemma DividesItself(n: int)
  ensures Divides(n, n)
