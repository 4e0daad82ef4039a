"""A take as the poses of a skeleton.

`pipeline.py` poses a whole take in a few passes over arrays whose first axis is the frame. It finds
the body's path, takes poses from `sources`, and fits them to the level in `solve`. `live.py` runs
the same passes over a short window, for Play. `recognition` finds a rig's joints, and `capture`
reads and retargets its clips.

A character's space is in metres, with the feet at the origin, facing -Y, and left along +X.
"""
