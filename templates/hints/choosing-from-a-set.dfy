// Error: such-that|existence of LHS|uniquely determined
// `:|` needs a proof that a value exists: a guard `rest != {}` gives one. A compiled function may
// only choose a value that is unique, so choose in a method.
method Size(items: set<int>) returns (n: nat)
  ensures n == |items|
{
  n := 0;
  var rest := items;
  while rest != {}
    invariant n + |rest| == |items|
    decreases |rest|
  {
    var item :| item in rest;
    rest := rest - {item};
    n := n + 1;
  }
}
