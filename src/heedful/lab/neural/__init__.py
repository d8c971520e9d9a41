"""Training and benchmarks for the generalized neural memory."""
