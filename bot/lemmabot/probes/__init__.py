"""Ask Dafny questions about contracts, in scratch copies of a program."""
