"""Playing in a 3D viewport, and what is drawn over it."""
