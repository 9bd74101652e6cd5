"""Functions that fall along the runs, and so lead them to a goal or to an equilibrium."""
