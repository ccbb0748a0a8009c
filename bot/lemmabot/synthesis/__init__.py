"""Write missing bodies: tactics first, then models, and a skeleton when neither finds a proof.

Whatever its origin, a body is VERIFIED only when the gate has admitted it.
"""

from lemmabot.synthesis.run import prove_one, synthesize, weak_contract_notes

__all__ = ["prove_one", "synthesize", "weak_contract_notes"]
