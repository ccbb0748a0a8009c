"""What someone who writes a proof needs: read a declaration, find lemmas, try a body, refute it.

Nothing here writes a file or accepts a finding, and only the gate calls anything verified.
"""
