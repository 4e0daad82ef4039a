"""Triangles in; capsule contacts and ray hits out."""
