"""Arguments about sets and dynamics. Each yields the obligations that together imply its conclusion."""
