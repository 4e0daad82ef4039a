"""One spell of play, from the button to the stored take."""

import enum
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import ClassVar

import bpy
import numpy as np

from ..collision.results import DOWN
from ..curves.views import View
from ..errors import TraverseError
from ..movement import checks
from ..movement.controller import Controller
from ..routes.recording import Recording
from ..routes.route import LONGEST_ROUTE
from ..scene import characters, geometry, takes, timeline
from ..scene.context import Context
from ..scene.puppet import Puppet
from ..scene.takes import Take
from . import bindings, upkeep
from .camera import PlayCamera
from .keyboard import Keyboard

LONGEST_CATCH_UP = 1.0
"""Seconds. After a longer stall the rest is not played, since nobody was steering."""


class Ending(enum.Enum):
    STOP = enum.auto()
    BAKE = enum.auto()


class Session:
    current: ClassVar["Session | None"] = None

    def __init__(self, context: Context, root: bpy.types.Object) -> None:
        """Get ready to play. Nothing is changed until `begin`."""
        self.area = viewport_of(context)
        self.root, self.scene, self._window = root, context.scene, context.window
        characters.check_editable(root)
        settings, frame = characters.settings_of(root), timeline.current_frame(self.scene)
        world = geometry.load_world(self.scene, frame)
        with checks.place(f'"{root.name}" cannot start'):
            start = characters.start_of(self.scene, root, world.at(frame))
            self.controller = Controller(world, settings, start, frame)
        self.trace = self.controller.trace
        self.keyboard = Keyboard(bindings.current_keys())
        self.camera = PlayCamera(self.scene, self.area.spaces.active, self.trace)
        self._builder = upkeep.Builder(self.controller)
        self._builder.build_all()
        self._views: list[View] = []
        self._undo = ExitStack()
        self._clock = time.perf_counter()
        self._owed = 0.0
        """Ticks of real time that have passed and not been run. Under 1 after each update."""

    @property
    def shown_tick(self) -> float:
        """Between the last two ticks, so that motion is smooth at any redraw rate."""
        return max(0.0, len(self.trace.commands) - 1 + self._owed)

    @property
    def note(self) -> str:
        """What is surprising about the start, if anything."""
        asked, first, body = (
            self.trace.start.position,
            self.trace.states[0],
            self.controller.actor.body,
        )
        moved, obstacle = math.dist(asked, first.position), body.obstacle(asked)
        if obstacle and moved > body.radius:
            return f'Started {moved:.1f} m away: the character was inside "{obstacle}"'
        depth = first.position[2] - self.controller.world.lowest_in(body.level) + body.radius
        if not first.grounded and body.level.ray(first.position, DOWN, depth) is None:
            return "There is no ground under the character"
        return ""

    def begin(self, context: Context) -> None:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        Session.current = self
        self._window.cursor_modal_set("NONE")
        # Each is undone whether or not the others can be: the window or the scene may be gone.
        self._on_end(self._window.cursor_modal_restore)
        self._on_end(self.area.tag_redraw)
        self._undo.enter_context(upkeep.quiet_collector())
        self._on_end(self.camera.restore)
        self._puppet = Puppet(self._undo.enter_context(timeline.excursion(self.scene)), self.root)
        self._on_end(self._puppet.restore)
        try:
            self._show(0.0)
        except Exception:
            Session.current = None
            self._undo.close()
            raise
        self._views.append(self.camera.view)
        self._clock = time.perf_counter()

    def _on_end(self, undo: Callable[[], None]) -> None:
        self._undo.enter_context(suppress(ReferenceError))
        self._undo.callback(undo)

    def handle(self, event: bpy.types.Event) -> Ending | None:
        if event.type == "TIMER":
            return self._advance()
        if event.type == "WINDOW_DEACTIVATE":
            self.keyboard.release_all()  # Their releases will go to another window.
        elif event.type in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            self.camera.look(event.mouse_x - event.mouse_prev_x, event.mouse_y - event.mouse_prev_y)
        elif event.value == "PRESS" and event.type in (*bindings.BAKE_KEYS, *bindings.STOP_KEYS):
            self._advance()
            return Ending.BAKE if event.type in bindings.BAKE_KEYS else Ending.STOP
        elif event.value in ("PRESS", "RELEASE") and not event.is_repeat:
            for action in self.keyboard.key(event.type, event.value == "PRESS"):
                self._start(action)
        return None

    def _start(self, action: str) -> None:
        if action == "view":
            self.camera.next_mode()
        elif action in ("faster", "slower"):
            self.keyboard.change_pace(1 if action == "faster" else -1)

    def _advance(self) -> Ending | None:
        now = time.perf_counter()
        elapsed, self._clock = min(now - self._clock, LONGEST_CATCH_UP), now
        self._owed += elapsed * self.trace.tick_rate
        while self._owed >= 1:
            if self.trace.duration >= LONGEST_ROUTE:
                return Ending.STOP
            self._owed -= 1
            view = self.camera.view
            self.controller.tick(
                self.keyboard.command(
                    view.yaw, self.trace.settings.lock_axis, self.controller.state.heading
                )
            )
            self._views.append(view)
        self._builder.build_next(now)
        self._show(elapsed)
        return None

    def _show(self, elapsed: float) -> None:
        characters.checked_character(self.root)
        self._puppet.show(self.trace, self.shown_tick)
        self.camera.show(self.controller.actor.body.level, self.shown_tick, elapsed)
        self._puppet.set_hidden(self.camera.is_inside_character)
        self.area.tag_redraw()

    def end(self) -> Take | None:
        """Put everything back, and store what was played. Doing so twice does nothing more."""
        if Session.current is not self:
            return None
        Session.current = None
        try:
            take = self._store()
        finally:
            self._undo.close()
        return take

    def _store(self) -> Take | None:
        try:
            root = characters.checked_character(self.root)
        except TraverseError:
            return None
        views = np.array(self._views, np.float32)
        # A view that has only just been entered has not found its distance yet.
        views = np.nan_to_num(views, posinf=self.trace.settings.height)
        has_views = len(views) == len(self.trace.states)
        return takes.add_take(root, Recording(self.trace, views if has_views else None))


def viewport_of(context: Context) -> bpy.types.Area:
    """The 3D viewport that the context is in, or else the window's largest."""
    if context.area and context.area.type == "VIEW_3D":
        return context.area
    areas = [] if bpy.app.background or not context.screen else list(context.screen.areas)
    viewports = [area for area in areas if area.type == "VIEW_3D"]
    if not viewports:
        raise TraverseError("Play needs a 3D viewport. With no window, run a route instead")
    return max(viewports, key=lambda area: area.width * area.height)


def end_play() -> None:
    if Session.current:
        Session.current.end()
