// Visit a map or a set by taking keys out of what is left.
method KeysAbove(m: map<string, int>, limit: int) returns (keys: set<string>)
  ensures forall key :: key in keys <==> key in m && m[key] > limit
{
  keys := {};
  var rest := m.Keys;
  while rest != {}
    invariant rest <= m.Keys
    invariant forall key :: key in keys <==> key in m && key !in rest && m[key] > limit
    decreases rest
  {
    var next :| next in rest;
    if m[next] > limit {
      keys := keys + {next};
    }
    rest := rest - {next};
  }
}
