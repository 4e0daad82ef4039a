"""A take as actions, strips, markers and cameras."""
