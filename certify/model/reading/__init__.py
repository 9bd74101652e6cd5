"""From Python values and SymPy to tables of text, with a message for what is misspelt or misplaced."""
