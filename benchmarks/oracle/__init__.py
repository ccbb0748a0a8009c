"""Test `check` against plain Dafny, on generated projects and edits."""
