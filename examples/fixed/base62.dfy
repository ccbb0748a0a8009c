// A code appears in a link as digits in base 62, least significant first.
module Base62 {
  type Digit = d: int | 0 <= d < 62

  function Value(digits: seq<Digit>): nat {
    if digits == [] then 0 else digits[0] + 62 * Value(digits[1..])
  }

  method Encode(code: nat) returns (digits: seq<Digit>)
    ensures Value(digits) == code
    ensures |digits| > 0
    ensures |digits| > 1 ==> digits[|digits| - 1] != 0
  {
    if code < 62 {
      digits := [code];
    } else {
      var higher := Encode(code / 62);
      digits := [code % 62] + higher;
      assert digits[1..] == higher;
    }
  }
}
