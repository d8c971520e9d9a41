"""Terms, language, and the checks on what callers pass in."""
