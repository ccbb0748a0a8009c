"""L0: write a body from the shape of its contract, with no model.

`methods`, `lemmas` and `hints` propose bodies, `emit` writes them as Dafny, and `batch` has Dafny
try many at once. None of that is trusted: a body is delivered only when the gate admits it.
"""

from lemmabot.tactics.proof_candidates import likely_lemma_calls
from lemmabot.tactics.solve import SECONDS, Attempt, NearMiss, obvious_body, solve, trivial_body

__all__ = [
    "SECONDS",
    "Attempt",
    "NearMiss",
    "likely_lemma_calls",
    "obvious_body",
    "solve",
    "trivial_body",
]
