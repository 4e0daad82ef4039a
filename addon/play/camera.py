"""Borrow a viewport for play, and give it back as it was. No camera object is ever moved."""

import math
from typing import Any

import bpy
from mathutils import Euler, Vector

from ..camera import views
from ..camera.views import Mode, View
from ..collision.results import Level
from ..core.vectors import turn_between
from ..scene import units
from ..simulation.trace import Trace

LEVELLING = 10.0
"""How fast the follow view levels out under a roof, and tilts back, as a rate a second."""
_OF_REGION = ("view_perspective", "view_location", "view_rotation", "view_distance")
_OF_SPACE = ("lock_object", "lock_cursor", "clip_start")


class PlayCamera:
    view: View
    _pitch: float
    """What the player has asked for. The view has a share of it."""
    _pitch_share: float

    def __init__(self, scene: bpy.types.Scene, space: Any, trace: Trace) -> None:
        self._scene, self._space, self._trace = scene, space, trace
        owners = (space, _OF_SPACE), (space.region_3d, _OF_REGION), (space.overlay, ["show_bones"])
        self._saved = [
            (owner, name, value.copy() if hasattr(value, "freeze") else value)
            for owner, names in owners
            for name, value in ((name, getattr(owner, name)) for name in names)
        ]
        self._scale = units.metres_per_unit(scene)
        self._enter(Mode.FOLLOW if trace.settings.lock_axis == "none" else Mode.SIDE)

    def restore(self) -> None:
        for owner, name, value in self._saved:
            setattr(owner, name, value)

    def hide_bones(self) -> None:
        self._space.overlay.show_bones = False

    def take_up(self, view: View) -> None:
        if view.mode != Mode.SCENE_CAMERA or self._scene.camera:
            self.view, self._pitch, self._pitch_share = view, view.pitch, 1.0

    def go_back_to(self, view: View, level: Level) -> None:
        """The run's last view. If a roof had levelled it, that was not the player's wish."""
        asked = view._replace(pitch=self._pitch)
        pivot = views.pivot_at(self._trace, len(self._trace.commands))
        is_levelled = view.mode == Mode.FOLLOW and asked.pitch < view.pitch <= 0
        self.take_up(view)
        if is_levelled and views.pitch_share(level, self._trace, pivot, asked) < 1:
            self._pitch, self._pitch_share = asked.pitch, view.pitch / asked.pitch

    def look_along(self, heading: float) -> None:
        """Unless it is a side view, which the player cannot turn either."""
        self.look(turn_between(heading, self.view.yaw), 0.0)

    def next_mode(self) -> None:
        modes = [mode for mode in Mode if mode != Mode.SCENE_CAMERA or self._scene.camera]
        later = [mode for mode in modes if mode > self.view.mode]
        self._enter(later[0] if later else modes[0])

    def _enter(self, mode: Mode) -> None:
        settings, heading = self._trace.settings, self._trace.states[-1].heading
        if mode == Mode.SIDE:
            self.take_up(views.side_view(settings, heading))
        elif mode == Mode.FOLLOW:
            self.take_up(View(mode, heading, views.FOLLOW_PITCH, math.inf))
        else:
            self.take_up(View(mode, self.view.yaw, 0.0, 0.0))

    def look(self, right: float, up: float) -> None:
        """Turn by so many degrees."""
        if self.view.mode in (Mode.FOLLOW, Mode.FIRST_PERSON):
            self._pitch = min(max(self._pitch + up, -views.STEEPEST_PITCH), views.STEEPEST_PITCH)
            pitch = self._pitch * self._pitch_share
            self.view = self.view._replace(yaw=self.view.yaw - right, pitch=pitch)

    def show(self, level: Level, tick: float, elapsed: float) -> None:
        space, region = self._space, self._space.region_3d
        camera = self._scene.camera
        if self.view.mode == Mode.SCENE_CAMERA and camera:
            region.view_perspective = "CAMERA"
            # By its right-hand side, which is level even when it looks straight down.
            right = camera.matrix_world.col[0]
            self.view = self.view._replace(yaw=math.degrees(math.atan2(-right.y, -right.x)))
            return
        pivot = views.pivot_at(self._trace, tick)
        if self.view.mode == Mode.FOLLOW:
            asked = self.view._replace(pitch=self._pitch)
            share = views.pitch_share(level, self._trace, pivot, asked)
            self._pitch_share += (share - self._pitch_share) * -math.expm1(-LEVELLING * elapsed)
            self.view = self.view._replace(pitch=self._pitch * self._pitch_share)
            distance = views.boom_length(level, self._trace, pivot, self.view, elapsed)
            self.view = self.view._replace(distance=distance)
        near_clip = views.NEAR_CLIP * self._trace.settings.radius / self._scale
        if space.lock_object or space.lock_cursor or space.clip_start > 1.001 * near_clip:
            space.lock_object, space.lock_cursor = None, False
            space.clip_start = min(space.clip_start, near_clip)
        # The viewport orbits a point ahead of the eye, which may not be the eye itself.
        ahead = max(self.view.distance, self._trace.settings.radius)
        region.view_perspective = "PERSP"
        region.view_rotation = Euler(self.view.euler).to_quaternion()
        region.view_distance = ahead / self._scale
        region.view_location = (
            Vector(self.view.eye(pivot)) + Vector(self.view.forward) * ahead
        ) / self._scale

    @property
    def is_inside_character(self) -> bool:
        is_ours = self.view.mode != Mode.SCENE_CAMERA
        return is_ours and self.view.distance < 1.5 * self._trace.settings.radius
