"""How it is set: text, names and formulas as TeX, and their layout in lines."""
