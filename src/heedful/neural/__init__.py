"""The generalized neural memory."""
