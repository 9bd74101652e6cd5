"""Gives false statements the proofs of true neighbours: as they are, mutated, and with every true goal proved anew."""
