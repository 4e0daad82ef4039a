"""A take as beats, and new inputs that move them. Every result is played on the real tick."""
