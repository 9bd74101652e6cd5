"""Where runs go in the end: the search behind a goal and convergence."""
