"""A trace as numbers for keys."""
