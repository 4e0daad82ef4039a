"""What the active take asks of the body: styles, other capture, and placed clips."""

from typing import Any

from ..addon.scene.bake import status
from ..addon.scene.context import Context
from ..addon.scene.frames import timeline
from ..addon.scene.motion import libraries
from ..addon.scene.rigs import binding
from ..operators import motion, placed_clips
from ..operators.base import active_take
from .base import TakePanel, paragraph


class BodyPanel(TakePanel):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(binding.rig_of(active_take(context).character))


class TRAVERSE_PT_performance(BodyPanel):
    bl_label = "Performance"

    def fill(self, layout: Any, context: Context) -> None:
        take = active_take(context)
        for index, style in enumerate(take.item.styles):
            column = layout.column(align=True)
            row = column.row(align=True)
            row.prop(style, "style", text="")
            remove = motion.TRAVERSE_OT_remove_style.bl_idname
            row.operator(remove, text="", icon="REMOVE").index = index
            row = column.row(align=True)
            row.prop(style, "first_frame")
            row.prop(style, "last_frame")
        layout.operator(motion.TRAVERSE_OT_set_style.bl_idname, text="Set Style…", icon="ADD")
        if not libraries.captures_of(take.character):
            paragraph(layout, context, "For more, add motion capture under Character.")
            return
        column = layout.column(align=True)
        column.operator(motion.TRAVERSE_OT_another_performance.bl_idname, icon="FORWARD")
        row = column.row(align=True)
        row.prop(take.item, "performance")
        row.operator(motion.TRAVERSE_OT_match_again.bl_idname, text="", icon="FILE_REFRESH")
        if stretch := status.stretch_on(take, round(timeline.current_frame(context.scene))):
            first, last, kind, name = stretch
            paragraph(layout, context, f"Frames {first} to {last}: {name or kind}")
        layout.operator(motion.TRAVERSE_OT_forbid_motion.bl_idname, icon="CANCEL")


class TRAVERSE_PT_placed_clips(BodyPanel):
    bl_label = "Placed Clips"

    def fill(self, layout: Any, context: Context) -> None:
        for index, placed in enumerate(active_take(context).item.placed):
            column = layout.box().column(align=True)
            row = column.row(align=True)
            row.prop(placed, "action", text="")
            remove = placed_clips.TRAVERSE_OT_remove_placed_clip.bl_idname
            row.operator(remove, text="", icon="REMOVE").index = index
            for name in ("frame", "length", "speed"):
                column.prop(placed, name)
            for names in (("in_point", "out_point"), ("loop", "upper_body")):
                row = column.row(align=True)
                for name in names:
                    row.prop(placed, name, toggle=True)
            column.operator(placed_clips.TRAVERSE_OT_find_loop.bl_idname).index = index
        place = placed_clips.TRAVERSE_OT_place_clip.bl_idname
        layout.operator(place, text="Place at This Frame", icon="ADD")


CLASSES = (TRAVERSE_PT_performance, TRAVERSE_PT_placed_clips)
