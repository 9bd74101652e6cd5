"""Enclose the extreme values of an expression on the region."""
