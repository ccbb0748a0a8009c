"""The side branch that holds delivered bodies."""
