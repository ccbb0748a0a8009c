"""Guess the invariants and measures that the loops of a person's body lack."""
