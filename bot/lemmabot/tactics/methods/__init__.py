"""The tactics for methods, constructors and functions, one family to a file."""
