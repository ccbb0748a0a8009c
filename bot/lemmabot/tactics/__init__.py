"""Write bodies, proofs and repairs with no model.

`methods`, `proofs` and `repairs` propose candidates, and `search` has Dafny try many at once. None
of that is trusted: a body is delivered only when the gate admits it.
"""

from lemmabot.tactics.proofs import likely_lemma_calls
from lemmabot.tactics.search import Attempt, NearMiss
from lemmabot.tactics.solve import SECONDS, obvious_body, solve, trim, trivial_body

__all__ = [
    "SECONDS",
    "Attempt",
    "NearMiss",
    "likely_lemma_calls",
    "obvious_body",
    "solve",
    "trim",
    "trivial_body",
]
