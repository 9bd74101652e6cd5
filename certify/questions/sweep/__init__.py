"""Split parameter ranges by verdict."""
