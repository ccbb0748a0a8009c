"""Run Dafny terms and bodies on small values, without Dafny. What it finds is only a candidate."""
