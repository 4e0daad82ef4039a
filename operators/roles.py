"""Give roles to objects and collections."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, EnumProperty

from ..addon.collision.roles import LAUNCH
from ..addon.core.errors import TraverseError
from ..addon.scene import role_properties
from ..addon.scene.context import Context
from ..addon.scene.level import roles
from ..addon.scene.level.pad_targets import target_for
from .base import TraverseOperator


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
                roles.set_role(context.scene, [pad], LAUNCH, target_for(context.scene, pad))
        else:
            roles.set_role(context.scene, holders, self.role, None)
        names = f'"{holders[0].name}"' if len(holders) == 1 else f"{len(holders)} objects"
        hint = ". Move its target to aim it" * (self.role == LAUNCH)
        return f"{names}: {role_properties.label_of(self.role)}{hint}"


CLASSES = (TRAVERSE_OT_set_role,)
