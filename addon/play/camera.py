"""Borrow a viewport for play, and give it back as it was. No camera object is ever moved."""

import math
from typing import Any

import bpy
from mathutils import Euler, Vector

from ..camera import views
from ..camera.cutaway import cut_for
from ..camera.views import Mode, Mount, View
from ..collision.results import Level
from ..core.vectors import Vec3, turn_between
from ..replay.capsule_poses import pose_at
from ..scene import units
from ..simulation.trace import Trace

LEVELLING = 10.0
"""How fast the follow view levels out under a roof, and tilts back, as a rate a second."""
CUT_HOLD = 0.5
"""Seconds for which the side view stays cut away, so that a row of pillars does not flicker."""
VIEWPORT_LENS = 2.0
"""The viewport has a sensor of 72 mm, so it takes a lens this much longer than a camera's."""
_OF_REGION = ("view_perspective", "view_location", "view_rotation", "view_distance")
_OF_SPACE = ("lock_object", "lock_cursor", "clip_start", "lens")


class PlayCamera:
    view: View
    _pitch: float
    """What the player has asked for. The view has a share of it."""
    _pitch_share: float

    def __init__(
        self, scene: bpy.types.Scene, space: Any, trace: Trace, mount: Mount, lens: float
    ) -> None:
        self._scene, self._space, self._trace = scene, space, trace
        self._mount, self._lens = mount, lens * VIEWPORT_LENS
        self._cut_depth, self._cut_time = 0.0, 0.0
        """How far from the eye the side view is cut, and for how much longer."""
        owners = (space, _OF_SPACE), (space.region_3d, _OF_REGION), (space.overlay, ["show_bones"])
        self._saved = [
            (owner, name, value.copy() if hasattr(value, "freeze") else value)
            for owner, names in owners
            for name, value in ((name, getattr(owner, name)) for name in names)
        ]
        self._scale = units.metres_per_unit(scene)
        self._near_clip = min(
            space.clip_start, views.NEAR_CLIP * trace.settings.radius / self._scale
        )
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
        if view.mode == Mode.SIDE:  # Only a wall can have changed its pitch.
            self._pitch = views.side_view(self._trace.settings, 0.0, self._mount).pitch
            self._pitch_share = view.pitch / self._pitch if self._pitch else 1.0
        if is_levelled and views.pitch_share(level, self._trace, pivot, asked, self._mount) < 1:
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
            self.take_up(views.side_view(settings, heading, self._mount))
        elif mode == Mode.FOLLOW:
            self.take_up(self._mount.view(mode, heading, settings.height, settings.radius))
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
            region.view_perspective, space.clip_start = "CAMERA", self._near_clip
            # By its right-hand side, which is level even when it looks straight down.
            right = camera.matrix_world.col[0]
            self.view = self.view._replace(yaw=math.degrees(math.atan2(-right.y, -right.x)))
            return
        pivot = views.pivot_at(self._trace, tick)
        asked, near_clip = self.view._replace(pitch=self._pitch), self._near_clip
        if self.view.mode == Mode.FOLLOW:
            self._tilt(views.pitch_share(level, self._trace, pivot, asked, self._mount), elapsed)
            distance = views.boom_length(level, self._trace, pivot, self.view, elapsed, self._mount)
            self.view = self.view._replace(distance=distance)
        elif self.view.mode == Mode.SIDE:
            depth = self._see_through(level, pivot, tick, elapsed)
            near_clip = max(near_clip, depth / self._scale)
        if space.lock_object or space.lock_cursor:
            space.lock_object, space.lock_cursor = None, False
        for name, value in (("clip_start", near_clip), ("lens", self._lens)):
            if not math.isclose(getattr(space, name), value, rel_tol=1e-5):
                setattr(space, name, value)
        # The viewport orbits a point ahead of the eye, which may not be the eye itself.
        ahead = max(self.view.distance, self._trace.settings.radius)
        region.view_perspective = "PERSP"
        region.view_rotation = Euler(self.view.euler).to_quaternion()
        region.view_distance = ahead / self._scale
        region.view_location = (
            Vector(self.view.eye(pivot)) + Vector(self.view.forward) * ahead
        ) / self._scale

    def _tilt(self, share: float, elapsed: float) -> None:
        self._pitch_share += (share - self._pitch_share) * -math.expm1(-LEVELLING * elapsed)
        self.view = self.view._replace(pitch=self._pitch * self._pitch_share)

    def _see_through(self, level: Level, pivot: Vec3, tick: float, elapsed: float) -> float:
        """Gives the depth at which to start drawing. Close by a wall, the view levels out."""
        body = pivot, pose_at(self._trace, tick), self._trace.settings.radius
        tilted = cut_for(level, self.view._replace(pitch=self._pitch), *body)
        self._tilt(0.0 if tilted and not tilted.is_clear else 1.0, elapsed)
        self._cut_time -= elapsed
        if cut := cut_for(level, self.view, *body):
            self._cut_depth, self._cut_time = cut.depth, CUT_HOLD
        return self._cut_depth if self._cut_time > 0 else 0.0

    @property
    def is_inside_character(self) -> bool:
        is_ours = self.view.mode != Mode.SCENE_CAMERA
        return is_ours and self.view.distance < 1.5 * self._trace.settings.radius
