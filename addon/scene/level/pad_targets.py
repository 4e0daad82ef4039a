"""The empty that a launch pad throws the character to."""

import bpy
from mathutils import Vector

from .. import units
from ..bounds import world_bounds
from ..role_properties import Holder
from . import roles

FIRST_THROW = 6.0
"""In metres, along Y: where a new pad's target is put."""


def target_for(scene: bpy.types.Scene, pad: Holder) -> bpy.types.Object:
    """The one that it has, or a new empty ahead of it."""
    record = roles.record_of(scene, pad)
    if record and record.traverse_target and record.traverse_target.users_scene:
        return record.traverse_target  # type: ignore[no-any-return]
    first = pad if isinstance(pad, bpy.types.Object) else next(iter(pad.all_objects), None)
    low, high = world_bounds(first) if first else (Vector(), Vector())
    target, scale = (
        bpy.data.objects.new(f"{pad.name} Target", None),
        units.metres_per_unit(scene),
    )
    target.location = (low.x + high.x) / 2, high.y + FIRST_THROW / scale, low.z
    target.empty_display_type, target.empty_display_size = "SPHERE", 0.3 / scale
    scene.collection.objects.link(target)
    return target
