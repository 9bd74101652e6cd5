"""The search for quality-of-service games."""
