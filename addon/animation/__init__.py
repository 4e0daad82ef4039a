"""A trace as the poses of a skeleton.

Places are in the character's space, in metres: the feet at the origin, facing -Y, left along +X.
"""
