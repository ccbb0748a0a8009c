"""Reasoning about expressions that needs no declarations and no Dafny.

It only steers the search. Whatever it gets wrong costs a candidate, never a false proof.
"""
