"""Learn from a repository's workflows and scripts which Dafny its CI runs, and how."""
