"""What a proof has to work with: its terms, the lemmas in sight, and the text written so far."""
