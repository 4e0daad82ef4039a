"""Questions about a level, answered by running the real controller in it."""
