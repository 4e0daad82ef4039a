"""The tests that a file keeps: takes that are marked, and questions."""
