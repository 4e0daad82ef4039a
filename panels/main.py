"""The top of the tab: add a character, and play."""

from typing import Any

import bpy

from ..addon.errors import TraverseError
from ..addon.scene import characters, recovery
from ..addon.scene.context import Context
from ..addon.viewport.session import Session
from ..operators.characters import TRAVERSE_OT_add_character, TRAVERSE_OT_add_demo_course
from ..operators.play import TRAVERSE_OT_play
from .base import SidebarPanel, big_button, paragraph, shown_character


class TRAVERSE_PT_main(SidebarPanel):
    bl_label = "Traverse"

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        root = shown_character(context)
        column = layout.column(align=True)
        column.operator(TRAVERSE_OT_add_character.bl_idname, icon="ADD")
        mannequin: Any = column.operator(
            TRAVERSE_OT_add_character.bl_idname,
            text="Add with Mannequin",
            icon="OUTLINER_OB_ARMATURE",
        )
        mannequin.body = "MANNEQUIN"
        try:
            visual = characters.selected_visual(context)
        except TraverseError:
            pass
        else:
            text = f'Add with "{visual.name}" as Body'
            button = column.operator(
                TRAVERSE_OT_add_character.bl_idname, text=text, icon="OBJECT_DATA"
            )
            button.body = "SELECTED"
        column.operator(TRAVERSE_OT_add_demo_course.bl_idname, icon="SCENE_DATA")

        layout.separator()
        if root:
            layout.label(text=root.name, icon="OUTLINER_OB_ARMATURE")
        big_button(layout, context, TRAVERSE_OT_play, "PLAY")
        if Session.current:
            layout.label(text="Enter bakes, Esc stops", icon="REC")
        elif recovery.interrupted():
            paragraph(layout, context, "A play of this file was cut off.", "ERROR")
            row = layout.row(align=True)
            row.operator("traverse.recover_play", icon="RECOVER_LAST")
            row.operator("traverse.discard_play", text="", icon="TRASH")
        if not root and not characters.characters_in(context.scene):
            paragraph(
                layout,
                context,
                "It appears at the 3D cursor. Shift + right-click puts the cursor on a floor.",
            )


CLASSES = (TRAVERSE_PT_main,)
