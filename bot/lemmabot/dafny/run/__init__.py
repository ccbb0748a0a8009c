"""Find Dafny, run it within limits, and read its answer."""
