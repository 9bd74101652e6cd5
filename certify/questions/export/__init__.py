"""Write a checked theorem for other tools."""
