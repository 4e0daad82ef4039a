"""Levels that Traverse builds: the demo course and the gym."""
