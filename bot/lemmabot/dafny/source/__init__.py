"""Dafny files as text: bytes, tokens, and the declarations that they hold."""
