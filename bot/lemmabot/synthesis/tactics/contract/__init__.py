"""Read a target and what it mentions as typed expressions, and split its contract into facts."""
