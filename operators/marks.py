"""Click marks on the level, and make a take through them."""

from typing import Any

import bpy

from ..addon.collision.results import Hit, Level
from ..addon.core.errors import TraverseError
from ..addon.core.vectors import Vec3
from ..addon.core.work import Work
from ..addon.directing.anchors import REGRADED, standing_place
from ..addon.directing.marks import MOST_MARKS
from ..addon.kinematics.capsule import WALL_NORMAL_Z
from ..addon.scene.character import characters
from ..addon.scene.context import Context, redraw_everywhere
from ..addon.scene.directing.marks import take_through
from ..addon.scene.frames import timeline
from ..addon.scene.level import loading
from ..addon.scene.properties import character_data
from . import pointer
from .base import LocalCharacterOperator, Result, RowOperator
from .long_work import LongOperator, is_navigation

HINT = "Click each mark, and type its frame if it has one.   Enter makes the take.   Esc cancels"


def _marks(context: Context) -> Any:
    return character_data(characters.active_character(context)).marks


def _ground_at(level: Level, root: bpy.types.Object, hit: Hit) -> Vec3 | None:
    """From the side, only walls can be clicked. That means the ground on top of them."""
    settings, (x, y, z), (nx, ny, nz) = characters.settings_of(root), hit.point, hit.normal
    inset = settings.radius * (abs(nz) < WALL_NORMAL_Z)
    found = standing_place(level, settings, (x - nx * inset, y - ny * inset, z), REGRADED)
    return found[0] if found else None


class TRAVERSE_OT_take_through(LongOperator, LocalCharacterOperator):
    """Make a take that goes through the marks, from where the character is on this frame"""

    bl_idname = "traverse.take_through"
    bl_label = "Take Through Marks"

    @classmethod
    def require(cls, context: Context) -> None:
        super().require(context)
        if not _marks(context):
            raise TraverseError("click some marks first")

    def work(self, context: Context) -> Work[str]:
        rows = _marks(context)
        marks = [
            {"at": row.position[:], "frame": row.frame if row.has_frame else None} for row in rows
        ]
        take = yield from take_through(characters.active_character(context), marks)
        return f'Made "{take.name}", of {take.item.seconds:.1f} s'


class TRAVERSE_OT_click_marks(LocalCharacterOperator):
    """Click the places to go through, in order. They replace the marks that there are"""

    bl_idname = "traverse.click_marks"
    bl_label = "Click Marks"

    def run(self, context: Context) -> None:
        raise TraverseError("this needs a window; give take_through some points instead")

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        try:
            self.check_idle()
            characters.settings_of(characters.active_character(context))
            self._world = loading.load_world(context.scene)
        except TraverseError as error:
            return self.refuse(error)
        rows, self._typed = _marks(context), ""
        self._before = [(row.position[:], row.has_frame, row.frame) for row in rows]
        rows.clear()
        characters.remember(characters.active_character(context))
        context.window.cursor_modal_set("CROSSHAIR")
        context.workspace.status_text_set(HINT)
        context.window_manager.modal_handler_add(self)
        redraw_everywhere()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Result:
        rows = _marks(context)
        if is_navigation(event):
            return {"PASS_THROUGH"}
        if pointer.is_confirm(event) and rows:
            self.cancel(context)
            operators: Any = bpy.ops
            operators.traverse.take_through("INVOKE_DEFAULT", True)
            return {"FINISHED"}
        if event.type in ("ESC", "RIGHTMOUSE") or pointer.is_confirm(event):
            rows.clear()
            for values in self._before:
                row = rows.add()
                row.position, row.has_frame, row.frame = values
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
            self._add(context, event)
        elif rows and (event.type, event.value) == ("BACK_SPACE", "PRESS") and not self._typed:
            rows.remove(len(rows) - 1)
        elif rows and (typed := pointer.typed(self._typed, event)) != self._typed:
            self._typed, rows[-1].has_frame, rows[-1].frame = typed, bool(typed), int(typed or 0)
        if event.value == "PRESS":
            redraw_everywhere()
        return {"RUNNING_MODAL"}

    def _add(self, context: Any, event: bpy.types.Event) -> None:
        ray, rows = pointer.ray_under(context, event), _marks(context)
        with timeline.preserve_frame(context.scene):
            level = self._world.at(timeline.current_frame(context.scene))
            hit = ray and ray.hit(level)
            place = hit and _ground_at(level, characters.active_character(context), hit)
        if place and len(rows) < MOST_MARKS:
            rows.add().position, self._typed = place, ""
        else:
            self.report(
                {"WARNING"}, "No more marks" if place else "There is nowhere to stand there"
            )

    def cancel(self, context: Any) -> None:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
        redraw_everywhere()


class TRAVERSE_OT_remove_mark(RowOperator, LocalCharacterOperator):
    """Remove this mark"""

    bl_idname = "traverse.remove_mark"
    bl_label = "Remove Mark"

    def run(self, context: Context) -> None:
        _marks(context).remove(self.checked_index(_marks(context), "mark"))


CLASSES = (TRAVERSE_OT_take_through, TRAVERSE_OT_click_marks, TRAVERSE_OT_remove_mark)
