"""From what users write (files, SymPy, games) to statements."""
