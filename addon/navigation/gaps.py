"""What a move is told when it is asked how to try something."""

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..collision.movers import Mover
from ..collision.results import Hit, boxes_meet, ray_between
from ..core.vectors import DOWN, STILL, Floats, Vec2, Vec3, along, between, blend, unit
from ..kinematics.ground import walk
from ..routes.steering import Steering
from ..simulation.settings import Settings
from ..simulation.spawn import hazard_at
from .memo import Rectangle, Value
from .moves import Moves
from .rollout import Aim
from .surfaces import CELL, Surfaces

DEEPEST = 3.0
"""In heights. Flights are learnt this far down, and are taken to go straight on from there."""
RESOLUTION = 0.1
"""In radii: of the rises for which a reach is worked out."""
RAYS_A_TICK = 8


class Reach:
    """How far off, between the middles of two floors, a move might get for each rise."""

    def __init__(
        self, settings: Settings, top: float, range_to: Callable[[Floats], Floats]
    ) -> None:
        """`range_to` gives a negative range for a rise that is out of reach."""
        self.top, self._lowest = min(top, 100.0), -DEEPEST * settings.height
        self._step = RESOLUTION * settings.radius
        rises = np.arange(self._lowest, self.top + self._step, self._step)
        self._ranges = np.append(range_to(rises), -1.0)
        self.furthest = float(self._ranges.max())
        self._slope = max(float(self._ranges[0] - self._ranges[:-1][:10][-1]), 0) / (9 * self._step)

    @classmethod
    def level(cls, settings: Settings, low: float, high: float, distance: float) -> "Reach":
        """The same for all rises between two."""
        furthest = distance + 2 * CELL * settings.radius
        return cls(settings, high, lambda rises: np.where(rises >= low, furthest, -1.0))

    def at(self, rise: float) -> float:
        index = min(max(int((rise - self._lowest) / self._step), 0), len(self._ranges) - 1)
        return float(self._ranges[index]) + self._slope * max(self._lowest - rise, 0.0)

    def at_each(self, rises: Floats) -> Floats:
        indices = ((rises - self._lowest) / self._step).astype(np.intp)
        beyond = self._slope * np.maximum(self._lowest - rises, 0)
        return np.asarray(self._ranges.take(indices, mode="clip") + beyond)


@dataclass
class Site:
    """A place that has been reached, as it is when the character is to set out."""

    start: Vec3
    surfaces: Surfaces
    """Of what stands still."""
    moves: Moves
    new_steering: Callable[[], Steering]
    is_afloat: bool
    is_timed: bool
    """Something near by moves, and rays do not show it."""
    is_carried: bool
    stopped: Sequence[Mover] = ()
    """What has stopped for good by then. Rays see that too."""
    seen: list[Vec2] = field(default_factory=list)
    """Places in plan that what it has remembered depends on."""

    @property
    def settings(self) -> Settings:
        return self.surfaces.settings

    @functools.cached_property
    def steering(self) -> Steering:
        """A character that stands there. It costs more than many rays, so ask those first."""
        return self.new_steering()

    def ray(self, start: Vec3, end: Vec3) -> Hit | None:
        self.surfaces.meter.ticks += 1 / RAYS_A_TICK
        hit = ray_between(self.surfaces.sight, start, end)
        box = (*map(min, start, end), *map(max, start, end)) if self.stopped else ()
        for mover in self.stopped:
            if boxes_meet(mover.box, box):
                hit = (
                    ray_between(mover.shape.posed(mover.matrix), start, hit.point if hit else end)
                    or hit
                )
        return hit

    def remembered(self, name: Hashable, make: Callable[[], tuple[Value, Rectangle]]) -> Value:
        """`make` also gives where, in plan, a change to the level could change its value."""
        key = name, self.start, *(mover.key for mover in self.stopped)
        value = self.surfaces.memo.get(key, self.surfaces.meter, make)
        rectangle = self.surfaces.memo.rectangle_of(key)
        self.seen += [rectangle[:2], rectangle[2:]]
        return value

    def sees(self, start: Vec3, end: Vec3, rise: float, may_die: bool = False) -> bool:
        """Whether the feet could go up by at most a rise, then across, and then down."""
        radius, low = self.settings.radius, max(start[2], end[2])

        def is_open(first: float, last: float) -> bool:
            corners = start, (*start[:2], first), (*end[:2], last), end
            lines = list(itertools.pairwise((x, y, z + radius) for x, y, z in corners))
            if any(itertools.starmap(self.ray, lines)):
                return False
            return may_die or not any(itertools.starmap(self.surfaces.hazards.cut, lines))

        if is_open(low, low):
            return True
        high, room = start[2] + rise, self.settings.lowest_height
        if high > low and (
            ceiling := self.ray(along(start, STILL, 0, radius), (*start[:2], high + room))
        ):
            high = ceiling.point[2] - room
        return high > low and (is_open(high, high) or is_open(high, low))


@dataclass
class Gap:
    site: Site
    target: Vec3
    """The near end of a floor, as seen from whatever carries the site."""
    aim: Aim
    """The same place, in the world."""
    depth: float
    """How far the floor goes on from there."""
    is_passed: bool
    """It is no floor, but something to touch."""

    def __post_init__(self) -> None:
        offset = between(self.site.start, self.target)
        self.away, self.rise = math.hypot(*offset[:2]), offset[2]
        self.direction = unit(offset) if self.away else self.site.surfaces.capsule.in_plane(1, 0)

    def further(self, distance: float) -> Aim:
        return self.aim._replace(point=along(self.aim.point, self.direction, distance))

    def lowest(self, reach: float = 0.0) -> float:
        """The height at which a try has missed, if its hands reach so far up."""
        if self.is_passed or self.site.is_timed:
            return -math.inf
        return min(self.site.start[2], self.target[2] - reach) - self.site.settings.radius

    def is_seen(self, rise: float) -> bool:
        return self.site.sees(self.site.start, self.target, rise, self.is_passed)

    def has_ground(self) -> bool:
        """All the way, but for cracks that a foot bridges."""
        settings, count = self.site.settings, math.ceil(self.away / self.site.settings.radius)
        depth, found = settings.snap_distance + 2 * settings.radius, [True]
        for step in range(1, count):
            x, y, z = blend(self.site.start, self.target, step / count)
            over = x, y, z + settings.radius
            found.append(self.site.surfaces.sight.ray(over, DOWN, depth) is not None)
            if not any(found[-2:]):
                return False
        return True


def run_up_for(settings: Settings, speed: float) -> float:
    return speed * speed / (2 * (settings.least_acceleration or 1)) + speed / settings.tick_rate


def walk_back(steering: Steering, direction: Vec2, distance: float) -> Vec3:
    return walk_to(steering, along(steering.state.position, direction, -max(distance, 0.0)))


def walk_to(steering: Steering, point: Vec3) -> Vec3:
    """Where the character would get to, on as much of the straight way to a point as is safe."""
    state, context = steering.state, steering.controller.context
    dx, dy, _ = between(state.position, point)
    can_walk = state.grounded and (steering.settings.crouch_speed or not state.crouched)
    for share in (1, 0.5, 0.25) if can_walk and (dx or dy) else ():
        steering.meter.ticks += 1 + math.hypot(dx, dy) * share / steering.settings.radius
        snap = steering.settings.snap_distance
        placed = walk(context.capsule, state.footing, dx * share, dy * share, snap)
        is_walked = placed.support and not placed.barriers
        if is_walked and not hazard_at(context, placed.position, 0.0):
            return placed.position
    return state.position
