"""Enclose every equilibrium in a region."""
