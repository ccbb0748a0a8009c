"""What a model is told: the rules, the repository's definitions, hints and worked examples."""
