"""Plans for bodies: the problem that a contract poses, and the steps that solve it."""
