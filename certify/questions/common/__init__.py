"""What the commands share: their options, their problem, the path from a search to a verdict, and their result."""
