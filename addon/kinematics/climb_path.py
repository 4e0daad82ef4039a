"""A ledge, and the way from a place below it to standing on it."""

import bisect
import itertools
import math
from typing import NamedTuple

from ..core.vectors import ORIGIN, Vec2, Vec3, blend, eased
from .capsule import OVERLAP, TOUCH, Capsule
from .limits import LedgeLimits
from .sweep import is_clear, move_and_slide

BEND_POINTS = 6
APPROACH_GRADIENT = 2.0
"""A climb that starts away from the wall closes in on it while rising this steeply."""
ARRIVED = 0.01


class Ledge(NamedTuple):
    stand: Vec3 = ORIGIN
    """The point of the top where a climb ends."""
    lip: Vec3 = ORIGIN
    normal: Vec3 = ORIGIN
    """Level, and pointing out of the wall."""
    rest: Vec3 = ORIGIN
    """The feet at `stand`. On a slope the round foot holds them a little above it."""
    clearance: float = 0.0
    """The height of capsule that fits all the way there."""
    mover: str = ""

    @classmethod
    def at(cls, point: Vec3, normal: Vec2, height: float, mover: str) -> "Ledge":
        """A hold with no top, as on a ladder or a wall."""
        return cls(point, point, (*normal, 0.0), point, height, mover)


def is_plain_climb(capsule: Capsule, start: Vec3, ledge: Ledge) -> bool:
    """Whether it is up a bare block, which a path is shaped to clear. It spares a dozen queries."""
    (x, y, z), radius, lip, normal, rest = (
        start,
        capsule.radius,
        ledge.lip,
        ledge.normal,
        ledge.rest,
    )
    u, v = lip[0] + normal[0] * radius, lip[1] + normal[1] * radius
    xs, ys = (x, u, lip[0], rest[0]), (y, v, lip[1], rest[1])
    low = min(xs) - radius, min(ys) - radius, z
    box = (*low, max(xs) + radius, max(ys) + radius, rest[2] + capsule.height)
    is_in_front = (x - u) * normal[0] + (y - v) * normal[1] >= OVERLAP
    is_level = 0 <= rest[2] - lip[2] < TOUCH
    return is_in_front and is_level and capsule.level.is_bare_ledge(box, lip, normal)


class ClimbPath:
    """Up in front of the lip, round it, and along the top. The feet follow it."""

    def __init__(self, start: Vec3, ledge: Ledge, settings: LedgeLimits) -> None:
        radius, (lip_x, lip_y, lip_z), (nx, ny, _) = settings.radius, ledge.lip, ledge.normal
        x, y = lip_x + nx * radius, lip_y + ny * radius
        over = lip_z + ledge.rest[2] - ledge.stand[2]
        bend = max(start[2], lip_z - radius)
        foot = start[2]
        if (start[0] - x) * nx + (start[1] - y) * ny > -TOUCH:  # Otherwise back out from under it.
            foot = min(bend, foot + APPROACH_GRADIENT * math.hypot(start[0] - x, start[1] - y))

        self.points = [start, (x, y, foot)]
        for index in range(BEND_POINTS):
            # A parabola round the corner stays outside the foot's circle round the lip.
            share = index / (BEND_POINTS - 1)
            inward, rise = share * share, 1 - (1 - share) * (1 - share)
            point = (
                x + (lip_x - x) * inward,
                y + (lip_y - y) * inward,
                bend + (over - bend) * rise,
            )
            self.points.append(point)
        self.points.append(ledge.rest)
        self._radius = radius
        self._leap = max(0.0, lip_z - settings.hand_reach - start[2])
        self._climb_time = settings.climb_time
        self._leap_time = math.sqrt(2 * self._leap / settings.gravity) if settings.gravity else 0.0
        self.duration = self._leap_time + settings.climb_time

    def is_open(self, capsule: Capsule) -> bool:
        if is_clear(capsule, self.points):
            return True
        position = self.points[0]
        for index, point in enumerate(self.points[1:]):
            position = move_and_slide(capsule, position, point).position
            # A wall that leans back may keep the capsule off the path, but not hold it down.
            if index and position[2] < point[2] - self._radius / 2:
                return False
        return math.dist(position, self.points[-1]) < ARRIVED

    def between(self, earlier: float, later: float) -> list[Vec3]:
        """The points to pass after one time, ending with the place at another."""
        lengths = [0.0, *itertools.accumulate(map(math.dist, self.points, self.points[1:]))]
        start, end = (self._distance_at(time, lengths) for time in (earlier, later))
        first = bisect.bisect_right(lengths, start)
        if end >= lengths[-1]:
            return self.points[min(first, len(lengths) - 1) :]
        last = bisect.bisect_right(lengths, end)
        share = (end - lengths[last - 1]) / (lengths[last] - lengths[last - 1])
        return [*self.points[first:last], blend(self.points[last - 1], self.points[last], share)]

    def _distance_at(self, time: float, lengths: list[float]) -> float:
        if time >= self.duration:
            return lengths[-1] if time else 0.0
        leap = (
            self._length_to_height(self.points[0][2] + self._leap, lengths)
            if self._leap_time
            else 0
        )
        if time < self._leap_time:
            left = 1 - time / self._leap_time
            return leap * (1 - left * left)
        return leap + (lengths[-1] - leap) * eased((time - self._leap_time) / self._climb_time)

    def _length_to_height(self, z: float, lengths: list[float]) -> float:
        for index, (low, high) in enumerate(itertools.pairwise(self.points)):
            if low[2] < z <= high[2]:
                share = (z - low[2]) / (high[2] - low[2])
                return lengths[index] + share * (lengths[index + 1] - lengths[index])
        return 0.0
