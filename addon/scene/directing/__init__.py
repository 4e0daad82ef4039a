"""Directing the takes of a scene: solving a note, keeping the result, and the list of beats."""
