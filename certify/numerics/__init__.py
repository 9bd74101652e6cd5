"""Numerical methods in plain floats. Nothing here is trusted."""
