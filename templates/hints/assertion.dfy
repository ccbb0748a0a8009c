// Error: assertion
// An assertion is a claim to prove, not a fact to supply. If it is true, reach it in smaller
// steps with `calc`, naming the lemma or definition that each step uses.
function Triangle(n: nat): nat {
  if n == 0 then 0 else Triangle(n - 1) + n
}

lemma TriangleFormula(n: nat)
  ensures 2 * Triangle(n) == n * (n + 1)
{
  if n > 0 {
    calc {
      2 * Triangle(n);
      2 * Triangle(n - 1) + 2 * n;
      { TriangleFormula(n - 1); }
      (n - 1) * n + 2 * n;
      n * (n + 1);
    }
  }
}
