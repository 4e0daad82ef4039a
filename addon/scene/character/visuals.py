"""A character's visual, and how a change of height scales it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...core.vectors import Floats
from .. import compat, units
from ..bake import actions, strips
from ..bounds import GEOMETRY, world_bounds
from ..frames import timeline
from ..properties import character_data

NEGLIGIBLE = 1e-6


def visual_of(root: bpy.types.Object) -> bpy.types.Object | None:
    """The child that a crouch scales. A rig is posed instead, so it is never one."""
    chosen, children = character_data(root).visual, [c for c in root.children if c.users_scene]
    for child in [chosen] if chosen and chosen in children else children:
        family = [child, *child.children_recursive]
        is_rig = any(obj.type == "ARMATURE" or obj.find_armature() for obj in family)
        has_shape = any(obj.type in GEOMETRY or obj.instance_collection for obj in family)
        if has_shape and not is_rig and not child.library:
            return child
    return None


@dataclass(frozen=True)
class Squash:
    """A visual's channels, for any ratio of the capsule's height to its usual one."""

    visual: bpy.types.Object
    rest: list[float]
    """Its location and scale when standing."""
    axis: int
    """The one of its own axes that points up."""
    up: Floats
    """The change of its location that raises it by one scene unit."""
    offset: float
    """The height of its origin over its bottom."""
    lift: float
    """How far an offset that the user set shifts it, even at full height."""
    needs_keys: bool
    """Even for a take with no crouch: to undo an earlier bake, or to apply the lift."""
    moves: bool
    """Whether its location needs keys along with its scale."""
    prefix: str
    """With "delta_", the delta channels are used, since the user has keyed the plain ones."""

    def scales(self, ratios: Floats) -> Floats:
        return self.rest[3 + self.axis] * ratios

    def locations(self, ratios: Floats, raised: Floats) -> Floats:
        return np.add(
            self.rest[:3], np.outer(self.offset * (ratios - 1) + self.lift + raised, self.up)
        )

    def apply(self, ratio: float) -> None:
        getattr(self.visual, f"{self.prefix}scale")[self.axis] = self.rest[3 + self.axis] * ratio
        if self.moves:
            setattr(
                self.visual,
                f"{self.prefix}location",
                Vector(self.locations(np.array([ratio]), np.zeros(1))[0]),
            )


def squash_of(scene: bpy.types.Scene, root: bpy.types.Object) -> Squash | None:
    visual, data = visual_of(root), character_data(root)
    if visual is None:
        return None
    timeline.depsgraph_of(scene)
    # Once we have keyed the visual, its present size may be a crouch.
    noted = actions.notes(next(iter(actions.bakes_in_use(visual)), None))
    prefix = "delta_" if _is_keyed_by_user(visual, noted) else ""
    location, scale = (getattr(visual, prefix + name)[:] for name in ("location", "scale"))
    rest = list(noted["rest"] if noted.get("prefix") == prefix else [*location, *scale])
    to_root, size = root.matrix_world.inverted_safe(), root.matrix_world.to_scale().z or 1.0
    local = to_root @ visual.matrix_world
    axis = max(range(3), key=lambda index: abs(local.col[index].xyz.normalized().z))
    ratio = scale[axis] / rest[3 + axis] if scale[axis] and rest[3 + axis] else 1.0

    offset = (local.translation.z - world_bounds(visual, to_root)[0].z) / ratio * size
    lift = 0.0
    if data.use_visual_offset:
        offset = data.visual_offset / units.metres_per_unit(scene)
        origin = visual.location if prefix else Vector(rest[:3])
        lift = offset - (visual.matrix_parent_inverse @ origin).z * size
    up = np.array(visual.matrix_parent_inverse.inverted_safe().col[2][:3]) / size
    moves = bool(noted.get("moves")) or max(abs(offset), abs(lift)) > NEGLIGIBLE
    needs_keys = bool(noted) or abs(lift) > NEGLIGIBLE
    return Squash(visual, rest, axis, up, offset, lift, needs_keys, moves, prefix)


def _is_keyed_by_user(visual: bpy.types.Object, noted: Mapping[str, Any]) -> bool:
    playing = [actions.action_of(visual), *(strip.action for _, strip in strips.strips_of(visual))]
    curves = (
        c
        for action in playing
        if action and not actions.notes(action)
        for c in compat.all_fcurves(action)
    )
    return bool(noted.get("prefix")) or any(
        curve.data_path in ("location", "scale") for curve in curves
    )
