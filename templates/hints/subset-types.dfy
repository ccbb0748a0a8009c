// Error: subset constraint|newtype|result of operation might violate
// Every value stored in a `nat` or a bounded type must be proved to fit, intermediate ones too.
// Compare before you subtract, or compute in `int` and convert at the end.
newtype byte = x: int | 0 <= x < 256

method Average(a: byte, b: byte) returns (r: byte)
  ensures r as int == (a as int + b as int) / 2
{
  r := ((a as int + b as int) / 2) as byte;
}
