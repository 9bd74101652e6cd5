"""Decide whether quality-of-service targets are feasible."""
