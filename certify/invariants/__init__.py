"""Sets that seem invariant, proposed from samples in floats. Whoever asks for one has it proved."""
