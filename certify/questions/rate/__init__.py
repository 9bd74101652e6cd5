"""Bracket the largest safe rate."""
