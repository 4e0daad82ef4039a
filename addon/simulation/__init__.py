"""The tick, and what all abilities share."""
