"""Explain a proof that held on the base and fails now: which edit did it, and is it still true?"""

from lemmabot.proofs.breakage.explain import explain_breakage

__all__ = ["explain_breakage"]
