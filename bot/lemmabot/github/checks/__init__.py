"""The two check runs of a commit."""
