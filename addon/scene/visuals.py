"""A character's visual, and how a change of height scales it."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Vector

from ..collision.results import Floats
from . import actions, units
from .bounds import GEOMETRY, world_bounds
from .properties import character_data

Channel = tuple[str, int]


def visual_of(root: bpy.types.Object) -> bpy.types.Object | None:
    """The child that a crouch scales. A rig is posed instead, so it is never one."""
    chosen = character_data(root).visual
    candidates = [chosen] if chosen and chosen.parent == root else root.children
    for child in candidates:
        family = [child, *child.children_recursive]
        is_rig = any(obj.type == "ARMATURE" or obj.find_armature() for obj in family)
        has_shape = any(obj.type in GEOMETRY or obj.instance_collection for obj in family)
        if has_shape and not is_rig and not child.library:
            return child
    return None


@dataclass(frozen=True)
class Squash:
    """The channels of a visual, as straight lines in the ratio of the height to the usual one."""

    visual: bpy.types.Object
    rest: list[float]
    """Its location and scale when standing."""
    lines: dict[Channel, tuple[float, float]]
    """Each channel's value at ratio 1, and its change for each unit of ratio."""

    moves_at_rest: bool
    """Whether an offset that the user set shifts it even at full height."""

    def values(self, ratios: Floats) -> dict[Channel, Floats]:
        return {name: at + slope * (ratios - 1) for name, (at, slope) in self.lines.items()}

    def apply(self, ratio: float) -> None:
        for (path, index), values in self.values(np.array([ratio])).items():
            getattr(self.visual, path)[index] = values[0]


def squash_of(scene: bpy.types.Scene, root: bpy.types.Object) -> Squash | None:
    visual, data = visual_of(root), character_data(root)
    if visual is None:
        return None
    # Once we have keyed the visual, its present size may be a crouch.
    rest = list(
        actions.notes(actions.action_of(visual)).get(
            "rest", [*visual.location[:], *visual.scale[:]]
        )
    )
    to_root = root.matrix_world.inverted_safe()
    local = to_root @ visual.matrix_world
    axis = max(range(3), key=lambda index: abs(local.col[index].xyz.normalized().z))
    ratio = visual.scale[axis] / rest[3 + axis] if visual.scale[axis] and rest[3 + axis] else 1.0

    offset = (local.translation.z - world_bounds(visual, to_root)[0].z) / ratio
    lift = 0.0
    if data.use_visual_offset:
        offset = (
            data.visual_offset
            / units.metres_per_unit(scene)
            / (root.matrix_world.to_scale().z or 1)
        )
        lift = offset - (visual.matrix_parent_inverse @ Vector(rest[:3])).z
    up = visual.matrix_parent_inverse.inverted_safe().col[2]
    lines = {("scale", axis): (rest[3 + axis], rest[3 + axis])}
    for index in range(3):
        if abs(up[index]) > 1e-6 and (abs(offset) > 1e-6 or abs(lift) > 1e-6):
            lines["location", index] = (rest[index] + up[index] * lift, up[index] * offset)
    return Squash(visual, rest, lines, abs(lift) > 1e-6)
