"""An input is called proved only where Dafny confirms it."""

import pytest

from lemmabot.workbench.counterexample import counterexample
from tests.support.dafny import program_of

PROGRAM = program_of("""
    method Magnitude(x: int) returns (r: int)
      requires x < 5
      ensures r >= 0 && (r == x || r == -x)
    {
      if x > -2 { return x; }
      return -x;
    }

    method Count(n: nat) returns (r: nat)
      ensures r == n
    {
      r := 0;
      for i := 0 to n { r := r + 2; }
    }

    method Right(x: int) returns (r: int)
      ensures r > x
    {
      return x + 1;
    }
    """)


@pytest.mark.dafny4
@pytest.mark.parametrize(
    ("name", "proved", "unconfirmed"),
    [("Magnitude", {"x": "-1"}, None), ("Count", None, {"n": "1"}), ("Right", None, None)],
)
async def test_a_method_is_run_and_then_put_to_dafny(verifier, name, proved, unconfirmed):
    found = await counterexample(verifier, PROGRAM, PROGRAM.find(name))

    assert (found.inputs, found.unconfirmed_inputs) == (proved, unconfirmed)
