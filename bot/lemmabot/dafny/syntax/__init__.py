"""Dafny's types, expressions and statements: trees, a parser and a printer."""
