"""Tables of what the kernel must accept and, mostly, reject."""
