"""The roles of the selected objects, and of the active collection."""

from typing import Any

import bpy

from ..addon.collision import roles as names
from ..addon.overlay import role_marks
from ..addon.scene import role_properties
from ..addon.scene.context import Context
from ..addon.scene.level import roles
from ..addon.scene.role_properties import UNSET, Holder, label_of
from ..operators.roles import TRAVERSE_OT_set_role
from .base import SidebarPanel, paragraph
from .jobs import LEVEL

ICONS = {
    names.SOLID: "MESH_CUBE",
    names.NO_CLIMB: "CANCEL",
    names.LADDER: "ALIGN_JUSTIFY",
    names.KILL: "GHOST_ENABLED",
    names.CHECKPOINT: "BOOKMARKS",
    names.WATER: "MOD_OCEAN",
    names.LAUNCH: "SPHERECURVE",
    UNSET: "X",
}


class TRAVERSE_MT_collection_role(bpy.types.Menu):
    bl_label = "Role of the Active Collection"

    def draw(self, context: Any) -> None:
        for name in ICONS:
            _button(self.layout, name, False).to_collection = True


class TRAVERSE_PT_roles(SidebarPanel):
    bl_label = "Roles"
    bl_order = 2
    jobs = (LEVEL,)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        chosen, given = roles.selected(context), role_marks.roles_in(context.scene).of
        if chosen:
            layout.label(text=chosen[0].name if len(chosen) == 1 else f"{len(chosen)} objects")
            now = {given[obj].name if obj in given else names.SOLID for obj in chosen}
            grid = layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True)
            for name in ICONS:
                _button(grid, name, name in now)
            if (active := context.view_layer.objects.active) in chosen and active:
                _target(layout, context, active)
            layout.operator("traverse.hide_and_collide", icon="HIDE_ON")
        else:
            paragraph(
                layout,
                context,
                "Select objects to make them lava, water, ladders or pads, or to hide a roof.",
            )
        collection = context.collection
        if collection and collection != context.scene.collection:
            record = roles.record_of(context.scene, collection)
            role = record.traverse_role if record else UNSET
            words = f"{collection.name}: {'No Role' if role == UNSET else label_of(role)}"
            layout.menu(
                TRAVERSE_MT_collection_role.__name__, text=words, icon="OUTLINER_COLLECTION"
            )
            _target(layout, context, collection)


def _button(layout: Any, name: str, is_lit: bool) -> Any:
    text = "Clear" if name == UNSET else label_of(name)
    button = layout.operator(
        TRAVERSE_OT_set_role.bl_idname, text=text, icon=ICONS[name], depress=is_lit
    )
    button.role = name
    return button


def _target(layout: Any, context: Context, holder: Holder) -> None:
    record = roles.record_of(context.scene, holder)
    if record and (role := role_properties.read(record)) and role.name == names.LAUNCH:
        row = layout.row()
        row.alert = role.target is None
        row.prop(record, "traverse_target")


CLASSES = (TRAVERSE_MT_collection_role, TRAVERSE_PT_roles)
