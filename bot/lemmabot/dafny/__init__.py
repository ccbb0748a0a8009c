"""The only code that reads Dafny text or starts Dafny. Everything above is blind to versions."""
