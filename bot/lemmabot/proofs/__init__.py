"""Is it proved, and what did the change do to the guarantees? No model is involved."""

from lemmabot.proofs.check import check_proofs

__all__ = ["check_proofs"]
