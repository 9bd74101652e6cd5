"""What the commands share: options, the problem, its inequalities, the path from a search to a verdict, the result."""
