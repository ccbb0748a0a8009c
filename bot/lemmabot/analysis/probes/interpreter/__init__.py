"""The inside of the evaluator. Other packages use `evaluate`, `samples` and `values`."""
