"""Ways to use the structure of a goal. Each proposes steps, and `strategy.py` says when it is tried."""
