"""A walk from a place to the next column, proved by the controller's own ground move."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..collision.results import Contact
from ..core.vectors import Vec3
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing, walk
from ..simulation.settings import Settings
from .memo import Rectangle, around
from .planner import Boundary
from .raster import BLOCK
from .surfaces import Column, Floor, Surfaces

SPACING, STEP_WIDTH = 3, 6
"""In cells."""
_ROW = list(range(BLOCK))
SIDES = {
    (1, 0): [BLOCK * (BLOCK - 1) + n for n in _ROW],
    (-1, 0): _ROW,
    (0, 1): [BLOCK * n + BLOCK - 1 for n in _ROW],
    (0, -1): [BLOCK * n for n in _ROW],
}
"""The floors along each side of a block."""


class Walked(NamedTuple):
    end: Footing | None
    is_low: bool = False
    """It had to crouch on the way."""
    must_crouch: bool = False
    """And it cannot stand up there."""
    boundary: Boundary | None = None
    """Where it was stopped. A crawl may have gone on from there."""


class Walks:
    def __init__(self, surfaces: Surfaces, settings: Settings, heights: list[float]) -> None:
        self._surfaces, self._settings = surfaces, settings
        self._capsules = [Capsule.of(settings, surfaces.level, height) for height in heights]
        locked = self._capsules[0].locked or (0, 0)
        self.ways = [(x, y) for x, y in SIDES if not x * locked[0] + y * locked[1]]
        self.sides = [(way, SIDES[way]) for way in self.ways]
        slope = surfaces.cell * math.tan(math.radians(settings.max_slope))
        self._greatest_rise = max(settings.step_height, settings.snap_distance) + slope
        self.stumbles: list[Vec3] = []
        """Where a walk that works in one stride did not when it was played tick by tick."""

    def is_spare(self, floor: Floor, way: Column, depth: int) -> bool:
        """Along a straight wall or edge, one column in three speaks for those beside it."""
        surfaces, (column, row), (dx, dy), z = self._surfaces, floor.column, way, floor.feet[2]
        if self._capsules[0].locked or (row if dx else column) % SPACING == 0:
            return False
        for aside in (0, -1, 1):
            x, y = column + dy * aside, row + dx * aside
            ahead = surfaces.nearest((x + dx, y + dy), z, self._greatest_rise)
            if ahead and surfaces.has_room(ahead, depth):
                return False
            if aside and not ((at := surfaces.nearest((x, y), z)) and surfaces.has_room(at, depth)):
                return False
        return True

    def of(self, footing: Footing, crouched: bool, way: Column) -> Walked:
        def make() -> tuple[Walked, Rectangle]:
            return self._walk(footing, crouched, way), around([footing.position], 4 * surfaces.cell)

        surfaces = self._surfaces
        walked = surfaces.memo.get((footing.position, crouched, way), surfaces.meter, make)
        if self.stumbles and walked.end and self.is_stumble(footing.position, walked.end.position):
            return Walked(None, boundary=Boundary(footing, crouched, way, None))  # So jump it.
        return walked

    def _walk(self, footing: Footing, crouched: bool, way: Column) -> Walked:
        surfaces, (x, y, _), boundary = self._surfaces, footing.position, None
        column, row = surfaces.column_of(x, y)
        to_x, to_y = surfaces.middle_of(beside := (column + way[0], row + way[1]))
        for capsule in self._capsules[-1:] if crouched else self._capsules:
            surfaces.meter.ticks += 2
            placed = walk(capsule, footing, to_x - x, to_y - y, self._settings.snap_distance)
            is_low, support = capsule is not self._capsules[0], placed.support
            end = Footing.on(placed.position, support) if support else None
            if end and self._is_barred(end.position, capsule):
                boundary = boundary or Boundary(footing, crouched, way, None)  # As at an edge.
                continue
            if end and surfaces.column_of(*placed.position[:2]) == beside:
                standing = self._capsules[0]
                is_cramped = is_low and bool(
                    standing.obstacle(end.position) or self._is_barred(end.position, standing)
                )
                return Walked(end, is_low, is_cramped, boundary)
            wall = placed.barriers[0] if end and placed.barriers else None
            boundary = boundary or Boundary(end or footing, crouched, way, wall)
            if end is None or self._is_low_obstacle(placed.blockers, footing):
                break
        return Walked(None, boundary=boundary)

    def _is_barred(self, feet: Vec3, capsule: Capsule) -> bool:
        hazards = self._surfaces.hazards
        return hazards.are_any and hazards.bar(feet, capsule.height)

    def _is_low_obstacle(self, blockers: Sequence[Contact], footing: Footing) -> bool:
        """Then a crouch is no use either."""
        top = footing.position[2] + self._capsules[-1].height - self._settings.radius
        return any(contact.point[2] <= top for contact in blockers)

    def is_stumble(self, start: Vec3, end: Vec3) -> bool:
        """A step that is too high goes on to either side, so it is avoided more widely."""
        is_step = end[2] - start[2] > self._settings.step_height / 2
        near = self._surfaces.cell * (STEP_WIDTH if is_step else 0.5)
        return any(math.dist(end, stumble) < near for stumble in self.stumbles)
