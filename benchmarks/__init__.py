"""Benchmarks of certify against other provers. Run `python -m benchmarks --help` in the repository's root."""
