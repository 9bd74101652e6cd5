"""Text, LaTeX, plots and exports, all from a checked statement."""
