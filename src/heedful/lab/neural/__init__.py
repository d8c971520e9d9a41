"""Training and benchmarks of the neural memory."""
