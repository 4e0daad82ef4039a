"""One session of play, from the button to the stored take."""

import enum
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import ClassVar

import bpy
import numpy as np

from ..animation.live import Opening
from ..camera.follow import follow_views
from ..camera.views import View, views_of
from ..collision.world import World
from ..core import checks
from ..core.errors import TraverseError, sentence
from ..core.vectors import DOWN, heading_of
from ..core.work import quiet_collector
from ..curves.clock import Clock
from ..formats.takes import Recording
from ..kinematics.inside_solid import enclosing_solid
from ..replay.divergence import divergence
from ..replay.editing import part_of
from ..replay.rerun import rerun
from ..scene import units
from ..scene.bake.conforming import frame_in
from ..scene.character import characters
from ..scene.character.play_preview import PlayPreview
from ..scene.context import Context
from ..scene.frames import timeline
from ..scene.level import leaving_out, loading
from ..scene.properties import character_data
from ..scene.takes import entrances, store
from ..scene.takes.openings import opening_of
from ..scene.takes.recovery import Journal
from ..scene.takes.retakes import describe_divergence
from ..scene.takes.store import Take
from ..scene.takes.take_fit import check_fits
from ..simulation import registry
from ..simulation.ability import Button
from ..simulation.commands import Command, button_names
from ..simulation.controller import Controller
from ..simulation.trace import Trace
from . import bindings, pad_bindings, prefetch
from .camera import PlayCamera
from .controls import Controls
from .gamepad import Gamepad
from .lead_in import LeadIn
from .transport import REWIND_TAP, Transport

LONGEST_CATCH_UP = 1.0
"""Seconds. After a longer stall the rest is not played, since nobody was steering."""
NOTICE_TIME, STEP_BACK = 4.0, 0.05
DEGREES_A_PIXEL = 0.15


class Ending(enum.Enum):
    STOP = enum.auto()
    BAKE = enum.auto()


class Session:
    current: ClassVar["Session | None"] = None

    def __init__(
        self,
        context: Context,
        root: bpy.types.Object,
        take: Take | None = None,
        from_end: bool = False,
    ) -> None:
        """Get ready to play, or to go on from a take's end or this frame. This changes nothing."""
        self.area = viewport_of(context)
        self.root, self.scene, self._window = root, context.scene, context.window
        self._root_uid = root.session_uid
        characters.check_local(root)
        self._views: list[View] = []
        self._stale, self._notice = "", ("", -math.inf)
        self._pointer: tuple[int, int] | None = None
        self._opening = Opening()
        with timeline.preserve_frame(self.scene):
            self.controller = self._punch_in(take) if take and not from_end else self._enter(take)
        self.trace = self.controller.trace
        buttons = button_names(registry.declared(Button, self.trace.settings.abilities))
        keys, self.gamepad = bindings.current_keys(), Gamepad()
        of_pad = {name: [*keys.get(name, ()), b] for name, b in self.gamepad.buttons.items()}
        self.controls = Controls(keys | of_pad, buttons)
        own, space = character_data(root).play_camera, self.area.spaces.active
        self.camera = PlayCamera(self.scene, space, self.trace, own.mount, own.lens)
        self._lead_in = LeadIn(self._opening.command, self.trace.tick_rate)
        if any(wish := self._opening.command.wish_direction):
            self.camera.look_along(heading_of(*wish))
            self.controls.take_up_pace(math.hypot(*wish))
        self.transport = Transport(self.controller, self._next_command)
        self._prefetcher = prefetch.Prefetcher(self.controller)
        self._prefetcher.build_all()
        self._journal = Journal(self.trace)
        self._undo = ExitStack()
        self._clock = time.perf_counter()

    def _enter(self, after: Take | None) -> Controller:
        """As the character is at the end of a take, or else on this frame."""
        scene, root = self.scene, self.root
        settings, world = characters.settings_of(root), loading.load_world(scene)
        if after:
            check_fits(scene, after.trace, after.name)
        with checks.error_context(f'"{root.name}" cannot start'):
            start, frame, command = (
                entrances.after(after.trace, len(after.trace.commands), world, settings)
                if after
                else entrances.on_frame(root, timeline.current_frame(scene), world, settings)
            )
            controller = Controller(world, settings, start, frame)
        # The rig shows nothing of a take that is not baked.
        is_shown = not after or entrances.is_baked(after)
        self._opening = (
            opening_of(root, controller.trace, command) if is_shown else Opening(command)
        )
        return controller

    def _why_not_replayed(self, trace: Trace, world: World) -> str:
        found = divergence(trace, rerun(trace, world, trace.settings))
        today = "a run in today's level"
        return describe_divergence(self.scene, trace, found, today) if found else ""

    def _punch_in(self, take: Take) -> Controller:
        frame, recording, rate = frame_in(take), take.recording, units.frame_rate(self.scene)
        check_fits(self.scene, recording.trace, take.name)
        old, world = recording.trace, loading.load_world(self.scene)
        tick = round(Clock(old, rate).tick_on(frame))
        with checks.error_context(f'"{take.name}" cannot go on from this frame'):
            controller = Controller.after(world, part_of(old, 0, tick, rate))
        with timeline.preserve_frame(self.scene):
            if said := self._why_not_replayed(controller.trace, world):
                self._stale = f"The kept part will not replay. {said}"
            self._views = (
                views_of(recording.views)[: tick + 1]
                if recording.views is not None
                else follow_views(controller.trace, world)
            )
        return controller

    @property
    def note(self) -> str:
        """What is surprising about the start, if anything."""
        if omissions := self.controller.world.omissions:
            return f"The level is not all there: {'; '.join(omissions)}"
        if self.trace.commands:
            return self._stale
        asked = self.trace.start.position
        first = self.trace.states[0]
        capsule = self.controller.context.capsule
        moved, obstacle = math.dist(asked, first.position), capsule.obstacle(asked)
        if obstacle and moved > capsule.radius:
            return f'Started {moved:.1f} m away: the character was inside "{obstacle}"'
        if block := enclosing_solid(capsule.level, first.position, self.trace.settings):
            return f'The character is inside "{block}". Move it out, unless that is a room'
        depth = first.position[2] - self.controller.world.lowest_in(capsule.level) + capsule.radius
        if not first.grounded and capsule.level.ray(first.position, DOWN, depth) is None:
            return "There is no ground under the character"
        return ""

    @property
    def notice(self) -> str:
        """What to say over the viewport just now."""
        words, since = self._notice
        return words if time.perf_counter() < since + NOTICE_TIME else ""

    def begin(self, context: Context) -> None:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        Session.current = self
        self._window.cursor_modal_set("NONE")
        # Each is undone whether or not the others can be: the window or the scene may be gone.
        self._on_end(self._window.cursor_modal_restore)
        self._on_end(self.area.tag_redraw)
        self._undo.enter_context(quiet_collector())
        self._on_end(self.camera.restore)
        self._on_end(self.gamepad.close)
        try:
            # A rig's controls are in the way, unless they are all that there is to see.
            if any(
                obj.type == "MESH" and obj.visible_get() for obj in self.root.children_recursive
            ):
                self.camera.hide_bones()
            if fault := self.gamepad.open():
                self._notice = sentence(fault), time.perf_counter()
            for button, is_down in self.gamepad.poll():
                self.controls.key(button, is_down)  # What is held already starts nothing.
            guard = self._undo.enter_context(timeline.preserve_frame(self.scene))
            self._preview = PlayPreview(guard, self.root, self.controller.world, self._opening)
            self._on_end(self._preview.restore)
            if self._views:
                self.camera.go_back_to(self._views[-1], self.controller.context.capsule.level)
            self._show(0.0)
        except Exception:
            Session.current = None
            self._undo.close()
            raise
        self._views = self._views or [self.camera.view]
        self._clock = time.perf_counter()

    def _on_end(self, undo: Callable[[], None]) -> None:
        self._undo.enter_context(suppress(ReferenceError))
        self._undo.callback(undo)

    def handle(self, event: bpy.types.Event) -> Ending | None:
        if event.type == "TIMER":
            return self._read_gamepad() or self._advance()
        # No event says that the focus is back, but Blender then sends a move that goes nowhere.
        is_still = (event.mouse_x, event.mouse_y) == (event.mouse_prev_x, event.mouse_prev_y)
        is_press = event.value == "PRESS" and not event.type.startswith("WHEEL")
        if is_press or (event.type == "MOUSEMOVE" and is_still):
            self.gamepad.has_focus = True
        if event.type == "WINDOW_DEACTIVATE":
            self.controls.release_all()  # Their releases will go to another window.
            self._pointer, self.gamepad.has_focus = None, False
        elif event.type in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            # Not from the event's own previous place, which a trackpad's events upset.
            x, y = self._pointer or (event.mouse_prev_x, event.mouse_prev_y)
            self._pointer = event.mouse_x, event.mouse_y
            right, up = event.mouse_x - x, event.mouse_y - y
            self.camera.look(right * DEGREES_A_PIXEL, up * DEGREES_A_PIXEL)
        elif event.type == "TRACKPADPAN":
            for action in self.controls.swipe(event.mouse_y - event.mouse_prev_y):
                self._act(action)
        elif event.value == "PRESS" and event.type in (*bindings.BAKE_KEYS, *bindings.STOP_KEYS):
            self._advance()
            return Ending.BAKE if event.type in bindings.BAKE_KEYS else Ending.STOP
        elif event.value in ("PRESS", "RELEASE") and not event.is_repeat:
            self.gamepad.is_in_use &= event.value != "PRESS"
            for action in self.controls.key(event.type, event.value == "PRESS"):
                self._act(action)
        return None

    def _read_gamepad(self) -> Ending | None:
        actions = [name for change in self.gamepad.poll() for name in self.controls.key(*change)]
        self.controls.stick = self.gamepad.move
        for action in actions:
            self._act(action)
        endings = {pad_bindings.BAKE: Ending.BAKE, pad_bindings.STOP: Ending.STOP}
        return next((endings[action] for action in actions if action in endings), None)

    def _act(self, action: str) -> None:
        transport = self.transport
        acts: dict[str, Callable[[], None]] = {
            "view": self.camera.next_mode,
            "faster": lambda: self.controls.change_pace(1),
            "slower": lambda: self.controls.change_pace(-1),
            "pause": transport.toggle_pause,
            "tick": transport.single_tick,
            "slow_motion": transport.next_speed,
            "rewind": lambda: transport.go_back(REWIND_TAP),
            "restart": transport.restart,
            "leave_out": self._leave_out,
        }
        if action in acts:
            acts[action]()
            self._journal.keep_up()
            self._forget_rewound_views()

    def _leave_out(self) -> None:
        """Take away what is in the way, and go back to before it was met, so the take replays."""
        trace = self.trace
        try:
            name, met = leaving_out.obstacle_of(trace)
            leaving_out.leave_out(self.scene, name)
        except TraverseError as error:
            self._notice = sentence(error), time.perf_counter()
            return
        self.controller.world = self._preview.world = world = loading.load_world(self.scene)
        self.transport.go_back(max(0.0, (self.transport.head - met) / trace.tick_rate + STEP_BACK))
        if said := self._why_not_replayed(trace, world):
            self._stale = f'It met "{name}" before that was left out, so will not replay. {said}'
        self._notice = f'Left out "{name}". Level > Collision brings it back', time.perf_counter()
        self._clock = time.perf_counter()

    def _forget_rewound_views(self) -> None:
        if len(self._views) > len(self.trace.states):
            del self._views[len(self.trace.states) :]
            # Look the way that the player was looking then, so that forward is forward again.
            if self._views[-1].mode == self.camera.view.mode:
                self.camera.go_back_to(self._views[-1], self.controller.context.capsule.level)

    def _next_command(self) -> Command:
        view = self.camera.view
        self._views.append(view)
        own = self.controls.command(
            view.yaw, self.trace.settings.lock_axis, self.controller.state.heading
        )
        return self._lead_in.command(len(self.trace.commands), own, self.controls.is_steering)

    def _advance(self) -> Ending | None:
        now, transport = time.perf_counter(), self.transport
        elapsed, self._clock = min(now - self._clock, LONGEST_CATCH_UP), now
        self.camera.look(*(rate * elapsed for rate in self.gamepad.turning))
        transport.is_rewinding = self.controls.is_down("rewind")
        if transport.is_rewinding or transport.pre_roll_left:
            self.controls.forget_taps()
        transport.advance(elapsed)
        self._forget_rewound_views()
        self._journal.keep_up()
        self._prefetcher.build_next(now)
        self._show(elapsed)
        return Ending.STOP if transport.is_full else None

    def _show(self, elapsed: float) -> None:
        characters.checked_character(self.root)
        self._preview.show(self.trace, self.transport.head)
        self.camera.show(self.controller.context.capsule.level, self.transport.head, elapsed)
        self._preview.set_hidden(self.camera.is_inside_character)
        self.area.tag_redraw()

    def end(self, may_lose_file: bool = False) -> Take | None:
        """Put everything back, and store what was played. Doing so twice does nothing more.

        The journal stays if the take has nowhere to go, or its file may be about to close.
        """
        if Session.current is not self:
            return None
        Session.current = None
        try:
            self._journal.write()
            take = self._store()
            if (take and not may_lose_file) or not self.trace.commands:
                self._journal.discard()
        finally:
            self._journal.close()
            self._undo.close()
        return take

    def _store(self) -> Take | None:
        # An undo in another window leaves the character, but no reference to it.
        root = next((obj for obj in bpy.data.objects if obj.session_uid == self._root_uid), None)
        if root is None or not root.users_scene:
            return None
        # An error may have come between a view and its tick.
        views = np.array(self._views[: len(self.trace.states)], np.float32)
        take = store.add_take(root, Recording(self.trace, views))
        take.item.note = self._stale
        return take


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
