"""The search for equilibria, and for a contraction."""
