"""A take's beats and the notes on them, and marks to make a take through."""

from typing import Any, cast

import bpy

from ..addon.core.errors import sentence
from ..addon.directing.outcomes import Shortfall
from ..addon.live import previews
from ..addon.scene.character import characters
from ..addon.scene.context import Context
from ..addon.scene.directing import applying, listing
from ..addon.scene.options import scene_options
from ..addon.scene.properties import character_data
from ..addon.scene.takes.retakes import describe_divergence
from ..addon.scene.takes.store import Take
from ..operators import directing, marks
from ..operators.base import active_take
from .base import CharacterPanel, TakePanel, paragraph
from .jobs import SHOT


class TRAVERSE_UL_beats(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        shown = "OUTLINER_OB_CAMERA" if item.is_boosted else "PINNED" if item.is_pinned else "NONE"
        layout.label(text=item.name, icon=shown, translate=False)


class TRAVERSE_PT_beats(TakePanel):
    bl_label = "Beats"
    bl_options = set()

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        take = active_take(context)
        beats, data = listing.listing(take), character_data(take.character)
        layout.template_list("TRAVERSE_UL_beats", "", beats, "rows", beats, "active", rows=5)
        beat, fields = take.beats[listing.chosen_index(take)], layout.column(align=True)
        if reason := directing.TRAVERSE_OT_direct_beat.refusal(context):
            paragraph(layout, context, reason, "INFO")
            return
        frame = fields.row(align=True)
        frame.prop(data, "beat_frame")
        pin: Any = "PINNED" if cast(Any, data).beat_is_pinned else "UNPINNED"
        frame.prop(data, "beat_is_pinned", text="", icon=pin)
        if beat.height is not None:
            fields.prop(data, "beat_height")
        if beat.length is not None:
            fields.prop(data, "beat_length")
        holds = layout.row(align=True)
        holds.operator(directing.TRAVERSE_OT_hold.bl_idname, icon="PAUSE")
        holds.operator(directing.TRAVERSE_OT_remove_hold.bl_idname, text="", icon="X")
        layout.operator(directing.TRAVERSE_OT_ease.bl_idname, icon="IPO_EASE_IN_OUT")
        layout.operator(directing.TRAVERSE_OT_refit.bl_idname, icon="SNAP_ON")
        switches = layout.row()
        switches.prop(scene_options(context.scene), "show_handles")
        switches.prop(scene_options(context.scene), "live_update")
        if beat.is_boosted:
            said = f"{sentence(beat.excess)}: for film, and not for a test"
            paragraph(layout, context, said, "OUTLINER_OB_CAMERA")
        if refusal := applying.refusal_of(take):
            red = layout.column()
            red.alert = True
            paragraph(red, context, sentence(refusal.message), "ERROR")
        elif take.item.note and take.item.is_directed:
            paragraph(layout, context, take.item.note, "INFO")
        _live_preview(layout, context, take)


def _live_preview(layout: Any, context: Context, take: Take) -> None:
    if not scene_options(context.scene).live_update:
        return
    layout.row().prop(scene_options(context.scene), "live_mode", expand=True)
    if (preview := previews.preview_of(context.scene, take)) is None:
        return
    if preview.trace is None:
        paragraph(layout, context, sentence(preview.error), "ERROR")
    elif isinstance(preview.refit, Shortfall):
        paragraph(layout, context, sentence(preview.refit.message), "ERROR")
    elif preview.refit is not None and preview.divergence:
        paragraph(
            layout, context, ". ".join(filter(None, ["Refit keeps this", preview.refit])), "INFO"
        )
    else:
        said = describe_divergence(context.scene, preview.trace, preview.divergence, take.name)
        paragraph(layout, context, said, "INFO")


class TRAVERSE_PT_marks(CharacterPanel):
    bl_label = "Take from Marks"
    jobs = (SHOT,)
    bl_parent_id = "TRAVERSE_PT_takes"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: bpy.types.UILayout, context: Context) -> None:
        layout.operator(marks.TRAVERSE_OT_click_marks.bl_idname, icon="RESTRICT_SELECT_OFF")
        rows, column = character_data(characters.active_character(context)).marks, layout.column()
        for index, mark in enumerate(rows):
            row: Any = column.row(align=True)
            row.prop(mark, "has_frame", text=f"Mark {index + 1}")
            if mark.has_frame:
                row.prop(mark, "frame", text="")
            row.operator(marks.TRAVERSE_OT_remove_mark.bl_idname, text="", icon="X").index = index
        if rows:
            layout.operator(marks.TRAVERSE_OT_take_through.bl_idname, icon="CURVE_PATH")
