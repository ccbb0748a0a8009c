// Error: expected|invalid|unresolved|type mismatch|must have|not assignable|method call|LHS of
// Use only names that are shown to you or that you declare. A method is called in a statement of
// its own. Parameters cannot be assigned, so copy them. Numbers convert only with `as`. The
// length of a sequence is `|s|`, and of an array `a.Length`.
method Half(x: int) returns (r: real) {
  r := x as real / 2.0;
}

method HalfOfLength(s: seq<int>, a: array<int>, extra: int) returns (r: real) {
  var length := extra;
  length := length + |s| + a.Length;
  var half := Half(length);
  r := half;
}
