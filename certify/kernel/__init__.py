"""The trusted checker. It imports only the standard library and python-flint.

Read `certificate.py` first: `verify` is the only source of verdicts. docs/certificate.md has the mathematics.
"""
