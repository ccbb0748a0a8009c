"""The inside of the evaluator. Other packages use `evaluator`, `samples` and `values`."""
