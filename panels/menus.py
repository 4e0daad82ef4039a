"""The way to play with the sidebar closed: a submenu of the viewport's Object menu."""

from typing import Any

import bpy

from ..addon.scene.character import characters
from ..operators.characters import TRAVERSE_OT_add_and_play
from ..operators.manual import TRAVERSE_OT_open_manual
from ..operators.play import TRAVERSE_OT_play


class TRAVERSE_MT_object(bpy.types.Menu):
    bl_label = "Traverse"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        has_character = characters.characters_in(context.scene)
        play = TRAVERSE_OT_play if has_character else TRAVERSE_OT_add_and_play
        layout.operator(play.bl_idname, icon="PLAY")
        layout.menu("TRAVERSE_MT_add")
        layout.operator("traverse.hide_and_collide", icon="HIDE_ON")
        layout.separator()
        if context.space_data:
            layout.prop(context.space_data, "show_region_ui", text="Sidebar")
        layout.operator(TRAVERSE_OT_open_manual.bl_idname, icon="HELP")


def _draw_submenu(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu(TRAVERSE_MT_object.__name__)


def attach() -> None:
    bpy.types.VIEW3D_MT_object.append(_draw_submenu)


def detach() -> None:
    bpy.types.VIEW3D_MT_object.remove(_draw_submenu)


CLASSES = (TRAVERSE_MT_object,)
