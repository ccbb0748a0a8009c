"""The Dafny files that the speed benchmark makes up."""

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


def broken_export() -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Return a project before and after its one shared module exports a name that it lacks."""
    core = b"module Core {\n  function One(): int { 1 }\n}\n"
    user = b"module User%d {\n  import Core\n  lemma Sum() ensures Core.One() + 1 == 2 { }\n}\n"
    base = {"dfyconfig.toml": b'includes = ["*.dfy"]\n', "core.dfy": core}
    base |= {f"user{number}.dfy": user % number for number in range(1, 6)}
    return base, base | {"core.dfy": core.replace(b"{\n", b"{\n  export reveals One, Two\n")}
