"""Trains the parser, the matcher and the judge that the package ships."""
