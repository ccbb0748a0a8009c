// Error: trigger
// A quantifier needs a term, such as `s[k]` or `F(k)`, that holds its variables and no arithmetic.
// Compare two indices instead of `k` and `k + 1`, or name the property with a predicate.
predicate Divides(d: int, n: int)
  requires d > 0
{
  n % d == 0
}

lemma OneIsTheLeastDivisor(n: int)
  ensures Divides(1, n) && forall d :: 0 < d && Divides(d, n) ==> 1 <= d
{
}
