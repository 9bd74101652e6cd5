"""What a paper says: the hypotheses of a statement and the conclusions of a theorem, as sentences."""
