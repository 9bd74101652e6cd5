"""One folder for each question that a user can ask: its command, its search and its plot."""
