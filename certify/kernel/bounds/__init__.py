"""Rigorous bounds on expressions over a box."""
