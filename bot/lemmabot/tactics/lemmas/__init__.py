"""The tactics for lemmas."""
