"""Give roles to objects and collections."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from mathutils import Vector

from ..addon.collision.roles import LAUNCH
from ..addon.core.errors import TraverseError
from ..addon.scene import role_properties, units
from ..addon.scene.bounds import world_bounds
from ..addon.scene.context import Context
from ..addon.scene.level import roles
from ..addon.scene.role_properties import Holder
from .base import TraverseOperator

FIRST_THROW = 6.0
"""In metres, along Y: where a new pad's target is put."""


class TRAVERSE_OT_set_role(TraverseOperator):
    """Give a role to all the selected objects, or to the active collection"""

    bl_idname = "traverse.set_role"
    bl_label = "Set Role"

    if TYPE_CHECKING:
        role: str
        to_collection: bool
    else:
        role: EnumProperty(name="Role", items=role_properties.ITEMS)
        to_collection: BoolProperty(name="To the Active Collection", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return next(words for name, _, words, _ in role_properties.ITEMS if name == properties.role)

    def run(self, context: Context) -> str:
        holders: list[Any] = [context.collection] if self.to_collection else roles.selected(context)
        if not holders:
            raise TraverseError("select the objects that are to have the role. Each needs faces")
        if self.role == LAUNCH:
            for pad in holders:
                roles.set_role(context.scene, [pad], LAUNCH, _target_for(context, pad))
        else:
            roles.set_role(context.scene, holders, self.role, None)
        names = f'"{holders[0].name}"' if len(holders) == 1 else f"{len(holders)} objects"
        hint = ". Move its target to aim it" * (self.role == LAUNCH)
        return f"{names}: {role_properties.label_of(self.role)}{hint}"


def _target_for(context: Context, pad: Holder) -> bpy.types.Object:
    """The one that it has, or a new empty ahead of it."""
    record = roles.record_of(context.scene, pad)
    if record and record.traverse_target and record.traverse_target.users_scene:
        return record.traverse_target  # type: ignore[no-any-return]
    first = pad if isinstance(pad, bpy.types.Object) else next(iter(pad.all_objects), None)
    low, high = world_bounds(first) if first else (Vector(), Vector())
    target, scale = (
        bpy.data.objects.new(f"{pad.name} Target", None),
        units.metres_per_unit(context.scene),
    )
    target.location = (low.x + high.x) / 2, high.y + FIRST_THROW / scale, low.z
    target.empty_display_type, target.empty_display_size = "SPHERE", 0.3 / scale
    context.scene.collection.objects.link(target)
    return target


CLASSES = (TRAVERSE_OT_set_role,)
