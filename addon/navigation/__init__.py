"""The graph of places to stand, and the search through it."""
