"""A memory for language models that learns what it is told to."""
