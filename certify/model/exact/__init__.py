"""Exact answers that building a statement needs: values, signs, bounds and convex hulls."""
