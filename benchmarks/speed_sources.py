"""The Dafny files that the service's benchmarks push."""

# True, and out of any solver's reach: Z3 works on it until it is stopped.
ENDLESS_PROOF = """\
lemma Cubes(x: int, y: int, z: int)
  requires 0 < x && 0 < y && 0 < z
  ensures x * x * x + y * y * y != z * z * z
{
}
"""


def small_file(number: int, *, body: bool = True) -> str:
    """One easy method, finished or not."""
    contract = f"""\
method AtLeast(x: int) returns (y: int)
  ensures y >= x && y >= {number}
  ensures y == x || y == {number}
"""
    return contract + (f"{{\n  y := if x < {number} then {number} else x;\n}}\n" if body else "")
