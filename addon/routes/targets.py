"""Places that a route steers to or must reach, and how far the character is from them."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from ..collision import affine
from ..collision.movers import Mover, Timing
from ..collision.results import Level, ray_between
from ..collision.surface_tree import Posed
from ..core.checks import coordinates
from ..core.vectors import UP, Floats, Vec3, blend
from ..simulation.settings import Settings
from ..simulation.state import State

PROJECTIONS = 32
SETTLED = 1e-6
REMEMBERED_POSES = 1024
ON_SURFACE = 0.01
"""In metres. A goal no further than this inside a wall is on it."""
SUNK = 0.5
"""In metres. A goal may be this far inside the ground, as an object's origin often is."""
TALLEST = 10.0
"""In metres. The top of what a goal is inside is looked for this far over it."""


@dataclass(frozen=True)
class Point:
    position: Vec3
    object_name: ClassVar[str] = ""
    children: ClassVar[frozenset[str]] = frozenset()

    @property
    def name(self) -> str:
        return coordinates(self.position, "g")

    def top_on(self, _frame: float) -> Vec3:
        return self.position

    def measure(self, state: State, radius: float, frame: float) -> tuple[float, Vec3]:
        """The distance from the feet, and the point to head for."""
        return math.dist(state.position, self.position), self.position


class PlacedBox(NamedTuple):
    low: Vec3
    high: Vec3
    matrix: Floats


@dataclass(frozen=True)
class Bounds:
    """An object's bounding box, which turns and moves with it. An empty's has no size."""

    object_name: str
    children: frozenset[str]
    box_on: Callable[[float], PlacedBox]
    timing: Timing = field(default_factory=Timing)

    @property
    def name(self) -> str:
        return f'"{self.object_name}"'

    def top_on(self, frame: float) -> Vec3:
        """The middle of its top."""
        low, high, matrix = self.box_on(frame)
        x, y, _, u, v, w = affine.placed_boxes(np.array(low), np.array(high), matrix).tolist()
        return (x + u) / 2, (y + v) / 2, w

    def measure(self, state: State, radius: float, frame: float) -> tuple[float, Vec3]:
        """The distance from the capsule, and the point to head for."""
        low, high, matrix = self.box_on(frame)
        reaches = (matrix[:3, :3] * np.subtract(high, low) / 2).T.tolist()
        x, y, z = state.position
        foot, head = z + radius, z + state.height - radius
        nearest = cx, cy, cz = affine.apply(affine.from_array(matrix), blend(low, high, 0.5))
        # Go back and forth between the box and the axis. An upright box needs one round.
        height = min(max(cz, foot), head)
        for _ in range(PROJECTIONS):
            px, py, pz = cx, cy, cz
            for ax, ay, az in reaches:
                if length := ax * ax + ay * ay + az * az:
                    along = ((x - cx) * ax + (y - cy) * ay + (height - cz) * az) / length
                    along = min(1.0, max(-1.0, along))
                    px, py, pz = px + ax * along, py + ay * along, pz + az * along
            nearest, before, height = (px, py, pz), height, min(max(pz, foot), head)
            if abs(height - before) < SETTLED:
                break
        return max(0.0, math.dist(nearest, (x, y, height)) - radius), nearest


@dataclass(frozen=True, kw_only=True)
class Volume(Bounds):
    """An object's own surface, and all that is inside it."""

    mover_on: Callable[[float], Mover]

    @functools.cached_property
    def posed_on(self) -> Callable[[float], Posed]:
        posed = functools.lru_cache(REMEMBERED_POSES)(Posed.of)
        return lambda frame: posed(self.mover_on(frame))

    def measure(self, state: State, radius: float, frame: float) -> tuple[float, Vec3]:
        posed = self.posed_on(frame)
        x, y, z = feet = posed.to_own(state.position)
        gap, nearest = posed.tree.gap(feet, radius, state.height)
        if gap > 0 and posed.tree.encloses((x, y, z + radius)):
            return 0.0, state.position
        return max(gap, 0.0), posed.to_world(nearest)


Target = Point | Bounds


def measure_from(
    feet: Vec3, target: Target, settings: Settings, frame: float
) -> tuple[float, Vec3]:
    """For one who stands there."""
    return target.measure(State(feet, height=settings.height), settings.radius, frame)


def barrier(level: Level, target: Target, state: State, radius: float, frame: float) -> str | None:
    """The name of what shuts a target off from the whole of the capsule, if anything does."""
    (x, y, z), goal = state.position, target.measure(state, radius, frame)[1]
    goals, own = [goal], {target.object_name}
    if over := level.ray((goal[0], goal[1], goal[2] + ON_SURFACE), UP, TALLEST):
        own |= {over.owner.name} & target.children  # One that it is inside, as a flag's base.
        if over.distance <= SUNK:
            goals.append((goal[0], goal[1], over.point[2] + ON_SURFACE))
    eyes = [(x, y, z + height) for height in (radius, state.height / 2, state.height - radius)]
    names = [_between(level, eye, each, own) for each in goals for eye in eyes]
    return None if None in names else names[-len(eyes)]


def _between(level: Level, eye: Vec3, goal: Vec3, own: set[str]) -> str | None:
    """The first thing in the way, unless that is the goal itself."""
    hit = ray_between(level, eye, goal, ON_SURFACE)
    return hit.owner.name if hit and hit.owner.name not in own else None
