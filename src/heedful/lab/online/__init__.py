"""Synthetic streams, training and measurements for `heedful.online`."""
