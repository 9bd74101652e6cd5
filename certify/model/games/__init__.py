"""Games and learning rules, written out as dynamics."""
