"""Decide a claim about runs."""
