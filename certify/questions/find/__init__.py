"""Find a trapping region."""
