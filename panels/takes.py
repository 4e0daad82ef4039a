"""The take list, and the ways to change a take or make another."""

from typing import Any

import bpy

from ..addon.core.errors import TraverseError, sentence
from ..addon.replay.editing import MOVE
from ..addon.scene.bake import directions, planning, sections, status
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.enums import title_of
from ..addon.scene.frames import timeline
from ..addon.scene.properties import character_data
from ..addon.scene.rigs import binding
from ..addon.scene.takes import inputs, store
from ..addon.scene.takes.store import Take
from ..addon.simulation import registry
from ..addon.simulation.ability import Button
from ..addon.simulation.commands import button_names
from ..operators import takes as operators
from ..operators.bake import (
    TRAVERSE_OT_bake,
    TRAVERSE_OT_fit_frame_range,
    TRAVERSE_OT_key_pose,
    TRAVERSE_OT_plant_feet,
    last_frame_of_shot,
)
from ..operators.base import active_take
from ..operators.files import TRAVERSE_OT_export, TRAVERSE_OT_export_route, TRAVERSE_OT_import_route
from ..operators.play import TRAVERSE_OT_play
from .base import CharacterPanel, TakePanel, big_button, paragraph, shown_settings
from .directing import TRAVERSE_PT_beats, TRAVERSE_PT_marks, TRAVERSE_UL_beats
from .jobs import LEVEL, SHOT, job_of


def _icon_of(kind: str) -> Any:
    button = registry.declared(Button).get(kind)
    return button.icon if button else "CON_FOLLOWPATH" if kind == MOVE else "QUESTION"


class TRAVERSE_UL_takes(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        is_baked = sections.find(data.id_data, item.uid) is not None
        row = layout.split(factor=0.7)
        row.prop(
            item, "name", text="", emboss=False, icon="KEYFRAME_HLT" if is_baked else "KEYFRAME"
        )
        length = row.row()
        length.alignment = "RIGHT"
        length.label(text=f"{item.seconds:.1f} s")


class TRAVERSE_MT_take(bpy.types.Menu):
    bl_label = "Take"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        trim, frame = operators.TRAVERSE_OT_trim_take.bl_idname, context.scene.frame_current
        of_keys = round(timeline.current_frame(context.scene))
        layout.operator(trim, text=f"Trim Before Frame {frame}").first = of_keys
        layout.operator(trim, text=f"Trim After Frame {frame}").last = of_keys
        layout.operator(trim, text="Trim...")
        layout.separator()
        layout.operator(TRAVERSE_OT_import_route.bl_idname, text="Import Route...", icon="IMPORT")
        layout.operator(TRAVERSE_OT_export_route.bl_idname, text="Export Route...", icon="EXPORT")
        layout.operator("traverse.recover_other_play", text="Recover Another Play...")


class TRAVERSE_PT_takes(CharacterPanel):
    bl_label = "Takes"
    bl_order = 3
    jobs = SHOT, LEVEL

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        root = characters.active_character(context)
        data, take = character_data(root), store.active_take(root)
        if not data.takes:
            row = layout.row()
            row.label(text="None yet. Press Play")
            row.menu("TRAVERSE_MT_take", text="", icon="DOWNARROW_HLT")
            return
        row = layout.row()
        row.template_list("TRAVERSE_UL_takes", "", data, "takes", data, "active_take", rows=3)
        side = row.column(align=True)
        side.operator(operators.TRAVERSE_OT_duplicate_take.bl_idname, text="", icon="DUPLICATE")
        side.operator(operators.TRAVERSE_OT_delete_take.bl_idname, text="", icon="REMOVE")
        side.menu("TRAVERSE_MT_take", text="", icon="DOWNARROW_HLT")
        try:
            last = last_frame_of_shot(take) if take else 0
        except TraverseError as error:
            paragraph(layout, context, sentence(error), "ERROR")
            return
        if job_of(context) != SHOT:
            return
        if take:
            column = layout.column(align=True)
            column.prop(take.item, "start_frame")
            text = f"Play From Frame {context.scene.frame_current}"
            punch_in: Any = column.operator(TRAVERSE_OT_play.bl_idname, text=text, icon="REC")
            punch_in.from_frame = True
            go_on: Any = column.operator(TRAVERSE_OT_play.bl_idname, text="Continue", icon="FF")
            go_on.from_end = True
            if take.needs:
                names = " and ".join(f'"{each}"' for each in take.needs)
                said = f"It scrubs, bakes and exports. To run again, it needs the ability {names}."
                paragraph(layout, context, said, "ERROR")
            if take.item.note and not take.item.is_directed:
                paragraph(layout, context, take.item.note, "INFO")
        big_button(layout, context, TRAVERSE_OT_bake, "KEYINGSET")
        if take:
            paragraph(layout, context, _bake_status(context, take))
            if binding.rig_of(take.character) and sections.find(take.character, take.uid):
                layout.operator(TRAVERSE_OT_key_pose.bl_idname, icon="KEY_HLT")
                layout.operator(TRAVERSE_OT_plant_feet.bl_idname, icon="MOD_DYNAMICPAINT")
            layout.operator(
                TRAVERSE_OT_export.bl_idname, text="Export glTF or FBX...", icon="EXPORT"
            )
        if take and last > context.scene.frame_end:
            text = f"Extend Timeline to {last}"
            layout.operator(TRAVERSE_OT_fit_frame_range.bl_idname, text=text, icon="TIME")


def _bake_status(context: Context, take: Take) -> str:
    noted = sections.facts_of(take.character, take.uid)
    if not noted:
        return "Not baked: only the overlay shows it"
    if not status.is_of_take(noted, take):
        return "Changed since it was baked"
    if directions.has_other_clips(noted, take.character):
        return "Baked with other clips"
    # A bake of release 0.1.0 does not say how it travels.
    if "travel" in noted and not status.is_current(
        noted, take, planning.Options.of(context.scene, 0)
    ):
        return "Baked with other options, or on another body"
    return str(noted.get("report", ""))


class TRAVERSE_UL_inputs(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        first, length = inputs.frames_of(active_take(context), item.first, item.ticks)
        row = layout.split(factor=0.45)
        row.label(text=title_of(item.name), icon=_icon_of(item.name))
        frames = row.row()
        frames.alignment = "RIGHT"
        frames.label(text=f"{first:.0f} to {first + length:.0f}")


class TRAVERSE_PT_inputs(TakePanel):
    bl_label = "Edit Inputs"

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        take = active_take(context)
        listing = inputs.listing(take)
        layout.template_list("TRAVERSE_UL_inputs", "", listing, "rows", listing, "active", rows=5)
        if listing.rows and not operators.TRAVERSE_OT_delete_input.refusal(context):
            row = layout.row()
            fields = row.column(align=True)
            fields.prop(character_data(take.character), "input_start")
            fields.prop(character_data(take.character), "input_length")
            row.operator(operators.TRAVERSE_OT_delete_input.bl_idname, text="", icon="X")
        if listing.error:
            paragraph(layout, context, sentence(listing.error), "ERROR")
        if listing.is_waiting:
            layout.operator(operators.TRAVERSE_OT_edit_input_anyway.bl_idname)
        layout.operator(
            operators.TRAVERSE_OT_resimulate.bl_idname,
            text="Run Again as a New Take",
            icon="FILE_REFRESH",
        )


class TRAVERSE_PT_guide(CharacterPanel):
    bl_label = "Take from a Curve"
    jobs = (SHOT,)
    bl_parent_id = "TRAVERSE_PT_takes"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        data = character_data(characters.active_character(context))
        layout.prop(data, "guide", text="")
        if not data.guide:
            paragraph(layout, context, "Choose a curve for the character to run along.")
            return
        layout.label(text="Mark at the 3D cursor:")
        marks = layout.grid_flow(columns=2, align=True, row_major=True)
        settings = shown_settings(context)
        for button in button_names(
            registry.declared(Button, settings.abilities if settings else None)
        ):
            mark: Any = marks.operator(
                operators.TRAVERSE_OT_add_mark.bl_idname,
                text=title_of(button),
                icon=_icon_of(button),
            )
            mark.button = button
        big_button(layout, context, operators.TRAVERSE_OT_follow_curve, "CURVE_PATH")


CLASSES = (
    *(TRAVERSE_UL_takes, TRAVERSE_UL_inputs, TRAVERSE_MT_take),
    *(TRAVERSE_UL_beats, TRAVERSE_PT_takes, TRAVERSE_PT_beats, TRAVERSE_PT_inputs),
    *(TRAVERSE_PT_marks, TRAVERSE_PT_guide),
)
