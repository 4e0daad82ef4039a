"""The places where a capsule can stand, on a grid of columns, with floors above floors."""

import math

from ..collision.world import World
from ..core.vectors import DOWN, Vec3
from ..kinematics.capsule import TOUCH, Capsule
from ..kinematics.depenetration import resolve_penetration
from ..routes.steering import Meter
from ..simulation.settings import Settings

CELL = 1.4
"""In radii. Two capsules in one cell then overlap, so no wall can be between them."""
MOST_LAYERS = 24

Column = tuple[int, int]


class Surfaces:
    def __init__(
        self, world: World, settings: Settings, height: float, meter: Meter, through: Vec3
    ) -> None:
        """One column is centred `through` a point, so that a locked plane is a row of them."""
        self.cell = CELL * settings.radius
        self._capsule = Capsule.of(settings, world.solid, height)
        self.meter = meter
        self._origin = through
        self.level = world.solid
        low, high = world.solid.grid.bounds()
        self.low, self.high = low.tolist(), high.tolist()
        self._columns: dict[Column, list[Vec3]] = {}

    def column_of(self, x: float, y: float) -> Column:
        return round((x - self._origin[0]) / self.cell), round((y - self._origin[1]) / self.cell)

    def middle_of(self, column: Column) -> tuple[float, float]:
        return self._origin[0] + column[0] * self.cell, self._origin[1] + column[1] * self.cell

    def at(self, column: Column) -> list[Vec3]:
        """The feet on each floor of a column, from the top down."""
        if column not in self._columns:
            self._columns[column] = self._find(*self.middle_of(column))
        return self._columns[column]

    def _find(self, x: float, y: float) -> list[Vec3]:
        capsule, found, z = self._capsule, [], self.high[2]
        if not (self.low[0] <= x <= self.high[0] and self.low[1] <= y <= self.high[1]):
            return []
        above = math.inf
        for _ in range(MOST_LAYERS):
            self.meter.ticks += 1
            hit = capsule.level.ray((x, y, z), DOWN, z - self.low[2])
            if hit is None:
                break
            if hit.normal[2] >= capsule.ground_z and above - hit.point[2] >= capsule.height - TOUCH:
                feet = (x, y, hit.point[2] + capsule.radius * (1 / hit.normal[2] - 1))
                # A wall beside the column's middle only nudges the place aside.
                placed = resolve_penetration(capsule, feet, feet, hit.point[2])
                if placed and self.column_of(*placed.position[:2]) == self.column_of(x, y):
                    found.append(placed.position)
            above, z = hit.point[2], hit.point[2] - TOUCH
        return found
