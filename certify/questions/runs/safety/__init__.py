"""Runs stay in the region and miss the avoided set: cuts that confine them, or a run that fails."""
