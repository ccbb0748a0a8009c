// Error: domain|division by zero|destructor|missing case|null
// Test before you use: the key, the divisor, the constructor. A `match` needs every case that the
// preconditions do not rule out.
datatype Option = None | Some(value: int)

method Share(totals: map<string, int>, key: string, parts: Option) returns (share: int) {
  share := 0;
  if key in totals && parts.Some? && parts.value != 0 {
    share := totals[key] / parts.value;
  }
}
