"""The rules for proofs. Each reads a `Case`, and yields hints or ways to split it."""
