function Ways(n: nat): nat {
  if n < 2 then 1 else Ways(n - 1) + 2 * Ways(n - 2)
}

method CountWays(n: nat) returns (r: nat)
  ensures r == Ways(n)
{
  var t := new nat[n + 2];
  t[0], t[1] := 1, 1;
  for i := 2 to n + 2 {
    t[i] := t[i - 1] + 2 * t[i - 2];
  }
  r := t[n];
}
