"""Statements, sets and dynamics; the principles over them; and the kinds of claim that are composed from those."""
