"""Plans: bodies as the tactics describe them, and the way from a plan to Dafny text."""
