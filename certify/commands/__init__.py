"""One module per command. Each has the Python function of that name, `arguments(parser)` and `run(options)`."""
