"""The top of the tab: add a character, and play."""

from contextlib import suppress
from typing import Any

import bpy

from ..addon.core.errors import TraverseError
from ..addon.live import findings
from ..addon.play.session import Session
from ..addon.scene.character import characters
from ..addon.scene.character.mannequin_size import is_mannequin
from ..addon.scene.context import Context
from ..addon.scene.properties import character_data
from ..addon.scene.rigs import binding
from ..addon.scene.takes import recovery
from ..addon.simulation import registry
from ..operators.characters import (
    TRAVERSE_OT_add_and_play,
    TRAVERSE_OT_add_character,
    TRAVERSE_OT_add_demo_course,
)
from ..operators.manual import TRAVERSE_OT_open_manual
from ..operators.play import TRAVERSE_OT_play
from .base import SidebarPanel, big_button, paragraph, shown_character

MISFIT = 0.15
"""A rig whose height is further than this share from the capsule's is pointed out."""


class TRAVERSE_MT_add(bpy.types.Menu):
    bl_label = "Add"

    def draw(self, context: Any) -> None:
        _add_buttons(self.layout, context)


class TRAVERSE_PT_main(SidebarPanel):
    bl_label = "Traverse"

    def draw_header_preset(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator(TRAVERSE_OT_open_manual.bl_idname, text="", icon="HELP", emboss=False)

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        root = shown_character(context)
        if not (root or characters.characters_in(context.scene)):
            big_button(layout, context, TRAVERSE_OT_add_and_play, "PLAY")
            _add_buttons(layout.column(align=True), context)
            hint = "It appears at the 3D cursor. Shift + right-click puts the cursor on a floor."
            paragraph(layout, context, hint)
        else:
            big_button(layout, context, TRAVERSE_OT_play, "PLAY")
            row = layout.split(factor=0.65)
            row.label(text=root.name if root else "", icon="OUTLINER_OB_ARMATURE", translate=False)
            row.menu("TRAVERSE_MT_add")
        own = character_data(root).settings.abilities.split() if root else []
        for ability in registry.missing(own):
            button: Any = layout.operator("traverse.drop_ability", text=f'Turn Off "{ability}"')
            button.ability = ability
        if Session.current:
            layout.label(text="Enter bakes, Esc stops", icon="REC")
        elif recovery.interrupted():
            paragraph(layout, context, "A play of this file was cut off.", "ERROR")
            row = layout.row(align=True)
            row.operator("traverse.recover_play", icon="RECOVER_LAST")
            row.operator("traverse.discard_play", text="", icon="TRASH")
        if root and (omissions := findings.omissions_of(context.scene)):
            paragraph(
                layout, context, f"The level is not all there: {'; '.join(omissions)}", "ERROR"
            )
        if root and binding.rig_of(root):
            _misfit(layout, context, character_data(root))
        if root:
            layout.row().prop(context.window_manager, "traverse_job", expand=True)


def _add_buttons(layout: Any, context: Context) -> None:
    add = TRAVERSE_OT_add_character.bl_idname
    layout.operator(add, icon="ADD")
    layout.operator(add, text="Add with Mannequin", icon="OUTLINER_OB_ARMATURE").body = "MANNEQUIN"
    layout.operator(TRAVERSE_OT_add_demo_course.bl_idname, icon="SCENE_DATA")
    with suppress(TraverseError):
        text = f'Add with "{characters.selected_visual(context).name}" as Body'
        layout.operator(add, text=text, icon="OBJECT_DATA").body = "SELECTED"


def _misfit(layout: Any, context: Context, data: Any) -> None:
    rig, capsule = data.rig.height, data.settings.height
    # The mannequin is scaled along with the capsule.
    if abs(rig - capsule) > MISFIT * capsule and not is_mannequin(data.rig.armature):
        said = f"The rig is {rig:.2f} m tall, and the capsule {capsule:.2f} m."
        paragraph(layout, context, said, "INFO")
        layout.operator("traverse.fit_capsule")


CLASSES = (TRAVERSE_MT_add, TRAVERSE_PT_main)
