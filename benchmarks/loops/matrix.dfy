method Increment(m: array2<int>)
  modifies m
  ensures forall r, c :: 0 <= r < m.Length0 && 0 <= c < m.Length1 ==> m[r, c] == old(m[r, c]) + 1
{
  for r := 0 to m.Length0 {
    for c := 0 to m.Length1 {
      m[r, c] := m[r, c] + 1;
    }
  }
}
