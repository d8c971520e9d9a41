"""Evidence to answer."""
