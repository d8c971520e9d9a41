"""Trains the judge, and fits the weights of recall."""
