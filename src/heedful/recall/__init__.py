"""A question to its evidence: search, ranking, hops, the check that it answers, and conflicts."""
