"""A character's library of motion capture in the file, and what its takes ask of it."""
