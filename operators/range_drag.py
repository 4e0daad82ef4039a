"""Drag a look, a face, a style or a placed clip along the Timeline or the Dope Sheet."""

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, IntProperty

from ..addon.core.errors import TraverseError
from ..addon.overlay import range_bars, time_axis
from ..addon.overlay.range_bars import Held
from ..addon.scene.context import Context, current, redraw_everywhere
from ..addon.scene.directing import range_edits
from ..addon.scene.directing.range_edits import KINDS, Span
from ..addon.scene.takes import ranges
from .base import LocalCharacterOperator, Result, RowOperator, TakeOperator, active_take

KEYMAP = "Dopesheet"
"""The Timeline has it too."""


class RangeOperator(RowOperator, TakeOperator, LocalCharacterOperator):
    """Acts on one of the active take's ranges."""

    if TYPE_CHECKING:
        kind: str
    else:
        kind: EnumProperty(items=[(each, each.title(), "") for each in KINDS], options={"HIDDEN"})

    def span(self, context: Context) -> Span:
        return range_edits.span_of(active_take(context), self.kind, self.index)


class TRAVERSE_OT_move_range(RangeOperator):
    """Put a look, a face, a style or a placed clip on other frames"""

    bl_idname = "traverse.move_range"
    bl_label = "Move Range"
    bl_options = {"UNDO", "BLOCKING"}

    if TYPE_CHECKING:
        first_frame: int
        last_frame: int
    else:
        first_frame: IntProperty(name="From", options={"SKIP_SAVE"})
        last_frame: IntProperty(name="To", options={"SKIP_SAVE"})

    @classmethod
    def register(cls) -> None:
        """These editors have no gizmos. So it sees each press, and passes on those that miss."""
        if addon := current().window_manager.keyconfigs.addon:
            keymap = addon.keymaps.new(KEYMAP, space_type="DOPESHEET_EDITOR")
            keymap.keymap_items.new(cls.bl_idname, "LEFTMOUSE", "PRESS")

    @classmethod
    def unregister(cls) -> None:
        addon = current().window_manager.keyconfigs.addon
        if addon and (keymap := addon.keymaps.get(KEYMAP)):
            for item in [each for each in keymap.keymap_items if each.idname == cls.bl_idname]:
                keymap.keymap_items.remove(item)

    def run(self, context: Context) -> str:
        span = self.span(context)
        return range_edits.move(active_take(context), span, self.first_frame, self.last_frame)

    def invoke(self, context: Any, event: Any) -> Result:
        if self.properties.is_property_set("first_frame"):
            return self.execute(context)
        is_timeline = context.area and context.area.type == "DOPESHEET_EDITOR"
        take = time_axis.shown_take(context) if is_timeline else None
        x, y = event.mouse_region_x, event.mouse_region_y
        if not (take and (grip := range_bars.grip_at(context, take, x, y))):
            return {"PASS_THROUGH"}
        try:
            self.check_idle()
            clock, self._limits = ranges.clock_of(take), range_edits.limits_of(take, grip.span)
        except TraverseError as error:
            return self.refuse(error)
        span = Held.span = grip.span
        self._grip, self._from = grip, time_axis.frame_at(context, x)
        # A clip may hang over either end of its take, and any other range stays inside.
        over = (span.last - span.first) * (span.kind == range_edits.PLACED)
        self._shifts = (
            min(clock.first - over - span.first, 0),
            max(clock.last + over - span.last, 0),
        )
        is_whole = grip.moves_first and grip.moves_last
        context.window.cursor_modal_set("SCROLL_X" if is_whole else "MOVE_X")
        context.workspace.status_text_set(f"{span.label}: drag, and let go.   Esc cancels")
        context.window_manager.modal_handler_add(self)
        redraw_everywhere()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Result:
        if event.type in ("ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"):
            self.cancel(context)
            return {"CANCELLED"}
        span = self._moved(round(time_axis.frame_at(context, event.mouse_region_x) - self._from))
        if span != Held.span:
            Held.span = span
            context.area.tag_redraw()
        if (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        if span == self._grip.span:
            return {"CANCELLED"}
        self.kind, self.index, self.first_frame, self.last_frame, _ = span
        return self.execute(context)

    def _moved(self, frames: int) -> Span:
        (span, moves_first, moves_last), (low, high) = self._grip, self._limits
        if moves_first and moves_last:
            frames = min(max(frames, self._shifts[0]), self._shifts[1])
            return span._replace(first=span.first + frames, last=span.last + frames)
        if moves_first:
            return span._replace(first=min(max(span.first + frames, low), span.last))
        return span._replace(last=max(min(span.last + frames, high), span.first))

    def cancel(self, context: Any) -> None:
        Held.span = None
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
        redraw_everywhere()


CLASSES = (TRAVERSE_OT_move_range,)
