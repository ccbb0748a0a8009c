"""Verify Dafny changes, write missing bodies, and check lemmas against their requirements."""

__version__ = "0.2.0"
