"""Goals, and the rules that prove them."""
