"""The points of a take that can be dragged, and what a ray from the pointer asks of each."""

import math
from typing import NamedTuple

import numpy as np

from ..collision import affine
from ..collision.results import Hit, Level
from ..core.vectors import UP, Floats, Vec3
from ..simulation.trace import Trace
from .anchors import REGRADED, standing_place
from .beats import INVOLUNTARY, Beat, end_of_move, is_cut_off, is_running
from .plans import Source

FARTHEST = 1000.0
"""In metres, along a ray."""
MOST_LAYERS = 12
GRAZING = 0.12
"""A sine. A ray that is flatter than this to a plane would send a handle far away."""


class Handle(NamedTuple):
    number: int
    """Of its beat, or -1 for a point of a run."""
    beat: Beat
    point: Vec3
    is_apex: bool = False
    is_end: bool = False
    """It is at the end of its beat's move, and sets the length."""

    @property
    def is_disc(self) -> bool:
        """It is the beat's own, and sets its place."""
        return not (self.is_apex or self.is_end)


class Ray(NamedTuple):
    origin: Floats
    way: Floats

    def at(self, distance: float) -> Vec3:
        x, y, z = (self.origin + distance * self.way).tolist()
        return x, y, z

    def hit(self, level: Level, after: float = 0.0) -> Hit | None:
        """Its distance is from `after`."""
        return level.ray(self.at(after), _plain(self.way), FARTHEST)


def handles_of(trace: Trace, beats: list[Beat], frame_rate: float) -> list[Handle]:
    handles = []
    for index, beat in enumerate(beats):
        if beat.type not in INVOLUNTARY:
            handles.append(Handle(index, beat, beat.position))
        if beat.height is not None:
            flight = trace.states[beat.tick : beats[index + 1].tick + 1]
            x, y, _ = max((state.position for state in flight), key=lambda point: point[2])
            handles.append(Handle(index, beat, (x, y, beat.position[2] + beat.height), True))
        if beat.length is not None:
            end = trace.states[end_of_move(trace, beat, frame_rate)]
            handles.append(Handle(index, beat, end.position, is_end=True))
    return handles


class Drag:
    """An apex goes up and down, a grab along its ledge, a wall jump over its wall, and anything
    on the ground over the level's surfaces. So does an end in mid-air, to give it a landing."""

    def __init__(self, source: Source, handle: Handle, frame: float, first: Ray) -> None:
        """`frame` is the one on screen, and `first` is the ray through the handle."""
        self._source, self._handle, self._frame = source, handle, frame
        self._last = np.array(handle.point)
        states, tick = source.trace.states, handle.beat.tick
        self._state = states[tick]
        holding = (each for each in (states[tick], states[max(tick - 1, 0)]) if each.is_on_ledge)
        self._ledge = next((each.ledge for each in holding), None)
        reach = math.dist(first.origin, handle.point) - 2 * source.trace.settings.radius
        self._is_hidden = (hit := first.hit(self._level)) is not None and hit.distance < reach

    @property
    def _level(self) -> Level:
        return self._source.world.at(self._frame)

    def point_for(self, ray: Ray) -> Vec3:
        point, state = np.array(self._handle.point), self._state
        if self._handle.is_apex:
            return _on_line(ray, point, np.array(UP))
        if self._ledge and (state.ledge or state.grounded):
            return _on_line(ray, point, np.cross(self._ledge.normal, UP))
        if is_running(state) or (
            is_cut_off(self._source.trace, self._handle.beat) and not state.ledge
        ):
            return self._on_ground(ray)
        wall = (*state.wall_normal, 0) if state.on_wall else UP
        return _on_plane(ray, point, np.array(state.ledge.normal if state.ledge else wall))

    def _on_ground(self, ray: Ray) -> Vec3:
        """What is seen there; or for a handle that was behind something, what is nearest to it."""
        settings, level, travelled, places = self._source.trace.settings, self._level, 0.0, []
        for _ in range(MOST_LAYERS if self._is_hidden else 1):
            if hit := ray.hit(level, travelled):
                travelled += hit.distance + 1e-3
                if hit.normal[2] >= math.cos(math.radians(settings.max_slope)):
                    places.append(hit.point)
        point = min(places, key=lambda each: math.dist(each, self._last), default=None)
        x, y, z = point or _on_plane(ray, self._last, np.array(UP))
        x, y = (
            (self._last[0] if settings.lock_axis == "y" else x),
            (self._last[1] if settings.lock_axis == "x" else y),
        )
        found = standing_place(level, settings, (x, y, z), settings.radius if point else REGRADED)
        if found is None:
            return x, y, z
        self._last = np.array(found[0])
        return self._carried(*found)

    def _carried(self, place: Vec3, name: str) -> Vec3:
        """A platform is shown where it is on this frame, and is met where it is on the beat's."""
        movers = self._source.world.movers
        now, then = (
            movers and movers.find(f, name) for f in (self._frame, self._handle.beat.frame)
        )
        change = affine.change_between(now.matrix, then.matrix) if now and then else None
        return affine.apply(change, place) if change else place


def _plain(vector: Floats) -> Vec3:
    x, y, z = vector.tolist()
    return x, y, z


def _on_line(ray: Ray, point: Floats, along: Floats) -> Vec3:
    """Its nearest point to the ray."""
    across = along - ray.way * (along @ ray.way)
    return _plain(
        point + along * ((ray.origin - point) @ across) / max(float(across @ along), GRAZING**2)
    )


def _on_plane(ray: Ray, point: Floats, normal: Floats) -> Vec3:
    """Seen edge on, a plane is as good as a line."""
    facing = float(ray.way @ normal)
    if abs(facing) > GRAZING and (distance := float((point - ray.origin) @ normal) / facing) > 0:
        return ray.at(distance)
    along = np.cross(ray.way, normal)
    return _on_line(ray, point, along / (math.hypot(*along) or 1))
