"""The take list, and Bake."""

from typing import Any

import bpy

from ..addon.errors import TraverseError
from ..addon.scene import bake, characters, takes
from ..addon.scene.context import Context
from ..addon.scene.properties import character_data, scene_options
from ..operators.base import sentence
from ..operators.takes import TRAVERSE_OT_bake, TRAVERSE_OT_fit_frame_range
from .base import CharacterPanel, big_button, paragraph


class TRAVERSE_UL_takes(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        row = layout.split(factor=0.7)
        row.prop(item, "name", text="", emboss=False)
        length = row.row()
        length.alignment = "RIGHT"
        length.label(text=f"{item.seconds:.1f} s")


class TRAVERSE_PT_takes(CharacterPanel):
    bl_label = "Takes"

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        root = characters.active_character(context)
        data = character_data(root)
        if take := takes.active_take(root):
            layout.template_list(
                "TRAVERSE_UL_takes", "", data, "takes", data, "active_take", rows=3
            )
        big_button(layout, context, TRAVERSE_OT_bake, "KEYINGSET")
        if take is None:
            return
        layout.prop(scene_options(context.scene), "timeline_markers")
        try:
            _, last = bake.frame_span(context.scene, take.shown_trace)
        except TraverseError as error:
            paragraph(layout, context, sentence(error), "ERROR")
            return
        if last > context.scene.frame_end:
            layout.operator(
                TRAVERSE_OT_fit_frame_range.bl_idname,
                text=f"Extend Timeline to {last}",
                icon="TIME",
            )


CLASSES = (TRAVERSE_UL_takes, TRAVERSE_PT_takes)
