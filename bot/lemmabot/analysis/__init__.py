"""What a program means. It gives facts, and each caller keeps its own policy."""
