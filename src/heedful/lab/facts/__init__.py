"""CounterFact's facts, and the words that instructions use for their categories."""
