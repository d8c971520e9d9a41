"""The benchmarks of "Latent learning: episodic memory complements parametric learning"."""
