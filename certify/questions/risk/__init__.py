"""The probability that a noisy run stays safe."""
