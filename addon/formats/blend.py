"""What the properties in a .blend hold. Blender stores a choice from a list as its number."""

import zlib
from collections.abc import Sequence

FORMAT = 1
"""The version of the properties on a character. Each take's data has a version of its own."""
PAD_FORMAT = 1
"""The version of the gamepad's bindings in the preferences."""

# Release 0.1.0 numbered these by their order, so they never change. No name is ever added.
EVENTS = (
    *("jump", "apex", "land", "wall_jump", "head_bump", "crouch", "stand"),
    *("grab", "drop", "climb", "climb_end", "crush", "respawn"),
)
CLIPS = (
    *("stand", "land", "walk", "sprint", "crouch", "crouch_walk"),
    *("jump", "fall", "wall_slide", "wall_jump", "hang", "climb"),
)
KEY_ACTIONS = (
    *("forward", "left", "back", "right", "jump", "crouch", "sprint", "climb"),
    *("rewind", "pause", "tick", "slow_motion", "restart", "view", "faster", "slower"),
)
LOCK_AXES = ("none", "x", "y")


def number_of(name: str, released: Sequence[str] = ()) -> int:
    """Any other name's comes from its letters. It is small enough for a menu, which uses floats."""
    return released.index(name) if name in released else 1000 + zlib.crc32(name.encode()) % 2**23
