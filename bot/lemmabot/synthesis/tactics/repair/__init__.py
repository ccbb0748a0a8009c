"""Proof repair: keep a body as it is, and find the invariants that its loops lack."""
