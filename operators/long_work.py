"""An operator whose work is done a slice at a time: the view stays alive, and Esc stops it."""

import time
from typing import Any

import bpy

from ..addon.core.errors import TraverseError
from ..addon.core.work import Work, finish, quiet_collector
from ..addon.scene.context import Context, current, redraw_everywhere
from ..addon.scene.frames import timeline
from .base import Result, TraverseOperator

SLICE = 0.08
"""Seconds of work between redraws."""
NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "WINDOW_DEACTIVATE")
"""Other events are held back, since an edit or an undo would pull the level from under it."""
VIEW_MOVES = ("view3d.rotate", "view3d.move", "view3d.zoom")


def is_navigation(event: bpy.types.Event) -> bool:
    """Alt with a button moves the view in the Industry Compatible keymap, or with no middle one."""
    is_button = event.type in ("LEFTMOUSE", "RIGHTMOUSE")
    if not (is_button and event.alt):
        return event.type.startswith(NAVIGATION)
    if event.type == "LEFTMOUSE" and current().preferences.inputs.use_mouse_emulate_3_button:
        return True
    keymap: Any = current().window_manager.keyconfigs.user
    return any(
        item.active and item.alt and item.type == event.type and item.idname in VIEW_MOVES
        for item in keymap.keymaps["3D View"].keymap_items
    )


class LongOperator(TraverseOperator):
    def work(self, context: Context) -> Work[str]:
        """Gives the line to report."""
        raise NotImplementedError

    def run(self, context: Context) -> str:
        with timeline.preserve_frame(context.scene):
            return finish(self.work(context))

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        try:
            self.check_idle()
        except TraverseError as error:
            return self.refuse(error)
        self._work = self.work(current())
        self.work_timers.append(
            context.window_manager.event_timer_add(0.001, window=context.window)
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Result:
        if event.type == "ESC":
            stop_work()
            self.report({"INFO"}, "Stopped")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if is_navigation(event) else "RUNNING_MODAL"}
        try:
            deadline = time.perf_counter() + SLICE
            with timeline.preserve_frame(context.scene), quiet_collector():
                while (progress := next(self._work)) and time.perf_counter() < deadline:
                    pass
        except StopIteration as done:
            stop_work()
            return self.conclude(done.value)
        except TraverseError as error:
            stop_work()
            return self.refuse(error)
        except Exception:
            stop_work()
            raise
        context.workspace.status_text_set(f"{progress}.   Esc stops")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        stop_work()


def stop_work() -> None:
    if LongOperator.work_timers:
        manager: Any = current().window_manager
        manager.event_timer_remove(LongOperator.work_timers.pop())
        for window in manager.windows:
            with bpy.context.temp_override(window=window):
                window.workspace.status_text_set(None)
        redraw_everywhere()
