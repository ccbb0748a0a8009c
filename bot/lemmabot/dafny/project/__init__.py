"""Which files and options make up a run of Dafny."""
