"""Inequalities on the region: the key `holds`, and the extreme values of an expression."""
