// Error: postcondition|assertion
// Code: \bforall\b
// To prove a `forall`, use a `forall` statement and prove one arbitrary case in its body.
// That is also how a lemma, even the one being proved, is called for every element.
function Power2(n: nat): nat {
  if n == 0 then 1 else 2 * Power2(n - 1)
}

lemma Power2Exceeds(n: nat)
  ensures Power2(n) > n
{
}

lemma Power2AlwaysExceeds()
  ensures forall n: nat :: Power2(n) > n
{
  forall n: nat
    ensures Power2(n) > n
  {
    Power2Exceeds(n);
  }
}
