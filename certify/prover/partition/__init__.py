"""Branch and bound in floats, on many cells of many goals at once. It writes steps of the rule `partition`."""
