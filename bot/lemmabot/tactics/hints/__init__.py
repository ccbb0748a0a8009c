"""Proofs made of hints: lemma calls, uses of the induction hypothesis, reveals and assertions.

Many are offered at once, each under the condition in which it applies. Dafny drops the wrong ones,
and trimming the needless ones.
"""
