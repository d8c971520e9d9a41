"""Benchmarks, training and reports. Experimental: anything here may change."""
