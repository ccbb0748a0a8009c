// Guarantees that a module inherits.

abstract module Policy {
  const Limit: nat
  predicate Allowed(n: nat)
  method Cap(n: nat) returns (r: nat) ensures r <= Limit { r := if n < Limit then n else Limit; }
  lemma Zero() ensures Allowed(0)
}

module Strict refines Policy {
  const Limit: nat := 8
  predicate Allowed(n: nat) { n <= Limit }
  lemma Zero() {}
}
