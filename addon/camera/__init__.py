"""Views of a trace: the one on screen, and shots that follow it."""
