"""One module for each question that a user can ask. Its `trial(rng)` writes an input, asks, and judges the answer.

They use only the public interface, so they also run against an installed release.
"""
