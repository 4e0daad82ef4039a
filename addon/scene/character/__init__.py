"""A character in a scene: its root, its visual, and what follows it."""
