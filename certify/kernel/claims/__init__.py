"""Statements, and the goals that each kind of claim comes down to."""
