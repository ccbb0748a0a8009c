"""How each Dafny is called, and how its answer is read."""
