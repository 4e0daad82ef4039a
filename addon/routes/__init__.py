"""Scripted runs and their verdicts."""
