"""What is made from a checked theorem: LaTeX, BibTeX, notebooks, figures, and input for other checkers."""
