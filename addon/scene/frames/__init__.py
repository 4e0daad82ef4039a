"""Evaluating a scene on other frames, and leaving it as it was."""
