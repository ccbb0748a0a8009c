"""Dafny for the speed rows. No two files are the same, so no cache can serve one for another."""

FILES_PER_PACKAGE = 10

# True, and out of any solver's reach: Z3 works on it until it is stopped.
ENDLESS_PROOF = """\
lemma Cubes(x: int, y: int, z: int)
  requires 0 < x && 0 < y && 0 < z
  ensures x * x * x + y * y * y != z * z * z
{
}
"""


def repository(files: int) -> dict[str, str]:
    """Packages of one library and nine files that include it."""
    return {path_of(number): source(number) for number in range(files)}


def change(files: int) -> dict[str, str]:
    """New proof text in one library and in files of other packages; in a third, a new lemma too."""
    users = (n for n in range(FILES_PER_PACKAGE, 100 * files) if n % FILES_PER_PACKAGE in (1, 2))
    numbers = [0, *(next(users) for _ in range(files - 1))]
    return {
        path_of(number): source(number, edited=True, extended=place % 3 == 2)
        for place, number in enumerate(numbers)
    }


def affected_by(changed: dict[str, str]) -> list[str]:
    return sorted({*changed, *map(path_of, range(FILES_PER_PACKAGE))})


def path_of(number: int) -> str:
    package, place = divmod(number, FILES_PER_PACKAGE)
    return f"package{package}/{f'user{place}' if place else 'library'}.dfy"


def source(number: int, *, edited: bool = False, extended: bool = False) -> str:
    package, place = divmod(number, FILES_PER_PACKAGE)
    hint = "assert |s[1..]| < |s|;" if edited else ""
    addition = _new_lemma(number) if extended else ""
    if place == 0:
        return f"""\
module Library{package} {{
  function Sum(s: seq<int>): int
  {{
    if |s| == 0 then 0 else s[0] + Sum(s[1..])
  }}

  lemma SumOfAppend(s: seq<int>, x: int)
    ensures Sum(s + [x]) == Sum(s) + x
  {{
    if |s| > 0 {{
      assert (s + [x])[1..] == s[1..] + [x];
      {hint}
      SumOfAppend(s[1..], x);
    }}
  }}
}}
"""
    return f"""\
include "library.dfy"

module User{number} {{
  import opened Library{package}

  method Total(s: seq<int>) returns (total: int)
    ensures total == Sum(s) + {number}
  {{
    total := {number};
    var i := 0;
    while i < |s|
      invariant i <= |s|
      invariant total == Sum(s[..i]) + {number}
    {{
      assert s[..i + 1] == s[..i] + [s[i]];
      SumOfAppend(s[..i], s[i]);
      total, i := total + s[i], i + 1;
    }}
    assert s[..i] == s;
  }}

  lemma Bounded(s: seq<int>)
    requires forall i :: 0 <= i < |s| ==> s[i] <= {number}
    ensures Sum(s) <= {number} * |s|
  {{
    if |s| > 0 {{
      {hint}
      Bounded(s[1..]);
    }}
  }}
{addition}}}
"""


def _new_lemma(number: int) -> str:
    return f"""
  lemma Single(s: seq<int>)
    requires s == [{number}]
    ensures Sum(s) == {number}
  {{
    assert s[1..] == [];
  }}
"""


def small_file(number: int, *, body: bool = True) -> str:
    """One easy method, finished or not."""
    contract = f"""\
method AtLeast(x: int) returns (y: int)
  ensures y >= x && y >= {number}
  ensures y == x || y == {number}
"""
    return contract + (f"{{\n  y := if x < {number} then {number} else x;\n}}\n" if body else "")
