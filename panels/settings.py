"""A character's settings: presets, then one sub-panel for each group."""

import math
from typing import Any

import bpy

from ..addon.core.errors import TraverseError
from ..addon.kinematics import ballistics
from ..addon.scene.character import characters, presets
from ..addon.scene.context import Context
from ..addon.scene.properties import character_data
from ..addon.simulation.presets import PRESETS
from ..addon.simulation.settings import DECLARATIONS, Settings
from ..operators.presets import (
    TRAVERSE_OT_apply_preset,
    TRAVERSE_OT_remove_preset,
    TRAVERSE_OT_save_preset,
)
from .base import CharacterPanel, paragraph, settings_column

NEEDS = {
    "wall_slide_speed": "wall_slide",
    "wall_jump_speed": "wall_jump",
    "wall_jump_push": "wall_jump",
}


class TRAVERSE_MT_presets(bpy.types.Menu):
    bl_label = "Presets"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        saved = presets.user_presets()
        for name in (*PRESETS, *saved):
            layout.operator(TRAVERSE_OT_apply_preset.bl_idname, text=name).preset = name
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator(TRAVERSE_OT_save_preset.bl_idname, text="Save as Preset...", icon="ADD")
        for name in saved:
            text = f'Delete "{name}"'
            layout.operator(TRAVERSE_OT_remove_preset.bl_idname, text=text, icon="X").preset = name


class TRAVERSE_PT_settings(CharacterPanel):
    bl_label = "Movement"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        settings = _valid_settings(context)
        matching = [name for name, preset in PRESETS.items() if preset == settings]
        layout.menu("TRAVERSE_MT_presets", text=f"Preset: {matching[0] if matching else 'Custom'}")
        if settings is None:
            paragraph(layout, context, TRAVERSE_OT_save_preset.refusal(context), "ERROR")


class GroupPanel(CharacterPanel):
    bl_parent_id = "TRAVERSE_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        data = character_data(characters.active_character(context))
        column = settings_column(layout)
        for name, declared in DECLARATIONS.items():
            if declared.group == self.bl_label:
                row = column.row(align=True)
                row.active = name not in NEEDS or getattr(data.settings, NEEDS[name])
                row.prop(data.settings, name)
                if name == "jump_speed" and (settings := _valid_settings(context)):
                    lines = column.box().column(align=True)
                    for line in jump_summary(settings):
                        lines.label(text=line)
        if self.bl_label == "Body":
            column.separator()
            column.prop(data, "visual")
            column.prop(data, "use_visual_offset")
            if data.use_visual_offset:
                column.prop(data, "visual_offset")


def jump_summary(settings: Settings) -> list[str]:
    height, time = ballistics.jump_height(settings), ballistics.jump_time(settings)
    if math.isinf(time):
        return ["It never comes down"]
    walking, sprinting = settings.walk_speed * time, settings.sprint_speed * time
    return [f"{height:.2f} m high, {walking:.2f} m far", f"{sprinting:.2f} m far at a sprint"]


def _valid_settings(context: Context) -> Settings | None:
    try:
        return characters.settings_of(characters.active_character(context))
    except TraverseError:
        return None


GROUPS = dict.fromkeys(declared.group for declared in DECLARATIONS.values())
CLASSES = (
    TRAVERSE_MT_presets,
    TRAVERSE_PT_settings,
    *(type(f"TRAVERSE_PT_{group.lower()}", (GroupPanel,), {"bl_label": group}) for group in GROUPS),
)
