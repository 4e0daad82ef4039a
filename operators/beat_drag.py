"""Drag a handle: the path follows the pointer, and letting go gives the note."""

import time
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ..addon.core.errors import TraverseError, sentence
from ..addon.core.vectors import Vec3
from ..addon.core.work import Work
from ..addon.directing.beats import WAYPOINT, Beat
from ..addon.directing.handles import Drag
from ..addon.directing.outcomes import Shortfall, ShortfallError, Solution, unplayed
from ..addon.directing.plans import Plan, Source
from ..addon.directing.solver import Solver
from ..addon.overlay import paint
from ..addon.overlay.handles import Pointer, Preview, words_for
from ..addon.overlay.hud import on_screen
from ..addon.scene.context import redraw_everywhere
from ..addon.scene.directing import listing, solving
from ..addon.scene.frames import timeline
from ..addon.scene.takes.store import Take
from . import pointer
from .base import Result, TraverseOperator, active_take
from .long_work import stop_work

SLICE = 0.04
"""Seconds of solving between redraws. A hard note goes on being solved while the pointer rests."""
STEADY = 4.0
"""In unscaled pixels. A shorter move is still a click."""
PIXELS_A_FRAME = 6.0
FINE = 0.2
"""The share of a move that counts with Shift down."""
HINT = "Drag, or type a frame.   Shift is finer.   Start with Ctrl for a hold.   Esc cancels"
LENGTH_HINT = "Drag right for longer, or type the frames.   Shift is finer.   Esc cancels"


class BeatDrag(TraverseOperator):
    """The modal half of the operator that directs a beat. It only fills in the properties."""

    if TYPE_CHECKING:
        index: int
        tick: int
        position: Any
        use_frame: bool
        frame: int
        height: float
        hold: int
        length: float

        def beat(self, take: Take, source: Source) -> Beat: ...
        def plan(self, take: Take, source: Source, beat: Beat) -> Plan: ...

    shown: Solver | None = None
    """The preview of what is now asked, once that is solved."""

    def invoke(self, context: Any, event: bpy.types.Event) -> Result:
        grip, take = Pointer.over, active_take(context)
        if grip is None or self.properties.is_property_set("index"):
            return self.execute(context)
        try:
            self.check_idle()
        except TraverseError as error:
            return self.refuse(error)
        self._grip, self._take, self._typed = grip, take, ""
        self._holds = event.ctrl and not grip.handle.is_end
        self._drag: Drag | None = None
        self._work: Work[Solution] | None = None
        self._mouse, self._moved = np.array([event.mouse_x, event.mouse_y]), np.zeros(2)
        [self._pixel] = on_screen(context, grip.handle.point)
        beat, self.index = grip.handle.beat, grip.handle.number
        self.tick, self.position, self.frame = beat.tick, beat.position, round(beat.frame)
        self.height = beat.height or 0.0
        self.length = beat.length if grip.handle.is_end and beat.length else 0.0
        if self.index >= 0:
            listing.choose(self.index)
        manager = context.window_manager
        self.work_timers.append(manager.event_timer_add(0.02, window=context.window))
        manager.modal_handler_add(self)
        context.workspace.status_text_set(LENGTH_HINT if grip.handle.is_end else HINT)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Result:
        is_released = (event.type, event.value) == ("LEFTMOUSE", "RELEASE")
        is_let_go = is_released or pointer.is_confirm(event)
        if is_let_go or event.type in ("ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE"):
            self.cancel(context)
            return self._let_go(context) if is_let_go and self._drag else {"CANCELLED"}
        try:
            with timeline.preserve_frame(context.scene):
                if self._read(event):
                    self._ask(context)
                if self._work and event.type in ("MOUSEMOVE", "TIMER"):
                    self._solve(self._work)
        except Exception as error:
            self.cancel(context)
            if isinstance(error, TraverseError):
                return self.refuse(error)
            raise
        return {"RUNNING_MODAL"}

    def _let_go(self, context: Any) -> Result:
        """A refusal is drawn in red already, and an error's pop-up would cover it."""
        try:
            return self.conclude(self.run(context))
        except TraverseError as error:
            self.report({"WARNING"}, sentence(error))
            return {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        Pointer.preview = None
        stop_work()

    def _read(self, event: bpy.types.Event) -> bool:
        """Whether it asks for something new."""
        before, self._typed = self._typed, pointer.typed(self._typed, event)
        if event.type != "MOUSEMOVE":
            return self._typed != before
        mouse = np.array([event.mouse_x, event.mouse_y])
        step, self._mouse = mouse - self._mouse, mouse
        self._moved += step * (FINE if event.shift else 1)
        return bool(
            step.any() and (self._drag or np.hypot(*self._moved) > STEADY * paint.ui_scale())
        )

    def _ask(self, context: Any) -> None:
        handle, scene = self._grip.handle, context.scene
        if self._drag is None:
            self._source = solving.source_of(self._take)
            self._beat = self.beat(self._take, self._source)
            first = pointer.ray_through(scene, context.region, self._pixel)
            self._drag = Drag(self._source, handle, timeline.current_frame(scene), first)
        Pointer.preview, self.shown = Pointer.preview or Preview(), None
        Pointer.preview.point, self._work = self._fill_in(context, self._drag), None
        try:
            self._solver = Solver(self.plan(self._take, self._source, self._beat), is_preview=True)
            self._work = self._solver.solve()
        except ShortfallError as error:
            self._show_refusal(error.shortfall)
        except TraverseError as error:
            self._show_refusal(unplayed(str(error), str(error), handle.point).shortfall)

    def _fill_in(self, context: Any, drag: Drag) -> Vec3:
        """Gives where the handle is now."""
        handle, frames = self._grip.handle, self._moved[0] / PIXELS_A_FRAME / paint.ui_scale()
        if self._holds:
            self.hold = int(self._typed or round(frames))
            return handle.point
        if handle.is_end:
            self.length = max(int(self._typed or round((handle.beat.length or 0) + frames)), 1)
            return handle.point
        self.use_frame = bool(self._typed) or self._grip.is_frame
        self.frame = int(self._typed or round(handle.beat.frame + frames * self._grip.is_frame))
        if self._grip.is_frame or not self._moved.any():
            return handle.point
        ray = pointer.ray_through(context.scene, context.region, self._pixel + self._moved)
        point = drag.point_for(ray)
        if handle.is_apex:
            self.height = max(point[2] - handle.beat.position[2], 0.05)
        else:
            self.position = point
        return point

    def _solve(self, work: Work[Solution]) -> None:
        deadline = time.perf_counter() + SLICE
        try:
            while next(work) and time.perf_counter() < deadline:
                pass
            self._show_refusal(self._solver.shortfall)
        except StopIteration as done:
            self._work, self.shown = None, self._solver
            self._show(done.value)
        except ShortfallError as error:
            self._work = None
            self._show_refusal(error.shortfall)

    def _show(self, solution: Solution) -> None:
        assert Pointer.preview
        beat = solution.as_solved(self._beat)
        asked = beat._replace(height=self.height, length=self.length)
        words = words_for(self._grip.handle, asked)
        if self._holds:
            words = f"Hold {self.hold:+} frames"
        beats = [each for each in solution.beats if each.type != WAYPOINT]
        words = ". ".join(filter(None, [words, solution.note]))
        Pointer.preview = Preview(solution.path, beats, Pointer.preview.point, words)
        redraw_everywhere()

    def _show_refusal(self, shortfall: Shortfall | None) -> None:
        if Pointer.preview and shortfall:
            words = f"Frame {self.frame}: {shortfall.brief}" if self.use_frame else shortfall.brief
            Pointer.preview = Preview(
                point=Pointer.preview.point, words=sentence(words), shortfall=shortfall
            )
            redraw_everywhere()
