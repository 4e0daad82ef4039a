"""What the oracle knows of the level that is open."""

from dataclasses import dataclass, field

import bpy
import numpy as np

from bl_ext.user_default.traverse import api
from bl_ext.user_default.traverse.addon.analysis.start_place import start_place
from bl_ext.user_default.traverse.addon.scene.level import level_files

from ..scenes import triangles_on
from .shapes import Box, Boxes, Sphere

BOUNDS, GOAL = "Oracle Bounds", "Oracle Goal"
FIRST_FRAME = 1
HEADROOM = 30.0
"""In metres. Bounds reach this far over a level, so that no jump leaves them by the top."""


@dataclass
class Level:
    name: str
    seed: int
    preset: str
    start: tuple
    bounds: Box | Boxes | Sphere
    """The shape of the object `BOUNDS`."""
    goal: Box | None = None
    """The shape of the object `GOAL`, a solid with room on top."""
    sights: list = field(default_factory=list)
    """Points that are worth asking about, whether or not they can be reached."""
    changes: list = field(default_factory=list)
    """The seconds at which each animation that does not repeat ends a move, in order."""
    has_optional_checkpoints: bool = False
    """Where a death leads may then depend on the way that was taken before it."""
    features: set = field(default_factory=set)

    @property
    def route(self):
        return {"preset": self.preset, "start": list(self.start), "frame": FIRST_FRAME}

    @property
    def settled(self):
        """The seconds after which all that still moves repeats."""
        return max(self.changes, default=0.0)


def open_file(path, start=None, seed=0, preset="Action"):
    """Open a level file, and put bounds round it."""
    level_files.open_level(path)
    world, scene = api.load_world(), bpy.context.scene
    corners = triangles_on().reshape(-1, 3) * world.unit_scale
    low, high = corners.min(axis=0) - 1, corners.max(axis=0) + (1, 1, HEADROOM)
    bounds = Box(tuple((low + high) / 2), tuple((high - low) / 2))
    Box(*(np.divide(each, world.unit_scale) for each in bounds[:2])).add_to_scene(BOUNDS)
    start = tuple(start or start_place(world, FIRST_FRAME))
    level = Level(path.name, seed, preset, start, bounds)
    level.changes = [(scene.frame_end - FIRST_FRAME) / world.frame_rate] * world.is_timed
    level.has_optional_checkpoints = "checkpoint" in world.roles
    return level
