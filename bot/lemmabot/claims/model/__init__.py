"""Have models read a contract, compare it with its requirement, and restate it."""
