"""The play loop, its keys and its view."""
