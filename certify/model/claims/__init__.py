"""The parts of a claim, from the tables that a user writes to those that the kernel reads."""
