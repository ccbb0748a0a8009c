"""The HTTP side of the GitHub stand-in."""
