// Error: time.?out|timed out|out of time|resource|undecided|gave up
// The proof is too large for one step. Move each hard fact into a small helper lemma, prove an
// assertion `by` its own block, and keep products of variables out of quantifiers.
lemma Distributes(a: int, b: int, c: int)
  ensures a * (b + c) == a * b + a * c
{
}

lemma NextSquare(n: int)
  ensures (n + 1) * (n + 1) == n * n + 2 * n + 1
{
  assert (n + 1) * (n + 1) == (n + 1) * n + (n + 1) by {
    Distributes(n + 1, n, 1);
  }
}
