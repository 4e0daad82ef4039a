"""A scene as a collision world: what collides, what moves, and where that is on any frame."""
