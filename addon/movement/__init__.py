"""The rules of movement: one command in, one tick of motion out."""
