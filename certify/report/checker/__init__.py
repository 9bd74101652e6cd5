"""The kernel as one file for a paper's supplement."""
