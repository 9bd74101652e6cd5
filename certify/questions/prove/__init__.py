"""Decide a problem's own claim."""
