"""L0: write a body from the shape of its contract, with no model.

`contract` reads the target, `families` and `proofs` propose plans, `plans` writes them as Dafny,
and `batch` has Dafny try them all at once. None of that is trusted: a body is delivered only
when the gate admits it.
"""

from lemmabot.tactics.solve import Attempt, NearMiss, solve

__all__ = ["Attempt", "NearMiss", "solve"]
