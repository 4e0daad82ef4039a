"""A capsule and a displacement in, a placement out. It knows of no state and no buttons."""
