"""Run trajectories in floats."""
