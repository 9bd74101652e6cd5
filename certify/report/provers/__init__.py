"""A trapping claim in the languages of Coq and of SMT solvers."""
