"""Seeded attempts to get a false theorem. Each generator runs as `python -m tests.soundness.NAME COUNT SEED`."""
