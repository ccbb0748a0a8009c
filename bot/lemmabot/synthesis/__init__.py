"""Write missing bodies and mend failing proofs, with tactics and models, or else leave a skeleton.

Whatever its origin, a body is VERIFIED only when the gate has admitted it.
"""

from lemmabot.synthesis.context import Watcher
from lemmabot.synthesis.run import prove_one, synthesize, weak_contract_notes

__all__ = ["Watcher", "prove_one", "synthesize", "weak_contract_notes"]
