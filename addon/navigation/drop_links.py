"""Walking off an edge."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..core.vectors import DOWN, STILL, Vec2, Vec3
from ..routes.steering import EXACT, Steering
from .links import steer_in_air
from .memo import Rectangle, around
from .moves import WALK
from .planner import Boundary, LinkCandidate, Planner
from .raster import WAYS

SPACING = 6
"""In cells: between falls to where no floor is known."""
DEEPEST = 1000.0


@dataclass(frozen=True)
class Drop:
    start: Vec3
    way: Vec2

    def play(self, steering: Steering) -> bool:
        # No faster than a walk, and with no input in the air, so as to come down near the wall.
        seconds = 1 + 4 * steering.settings.radius / (steering.top_speed() or 1)
        for _ in range(steering.ticks(seconds)):
            if not steering.tick(self.way).grounded:
                return steer_in_air(steering, STILL)
        return False


@dataclass(frozen=True)
class Descent:
    """Edge over a floor and let go, as it takes to get down a narrow shaft."""

    start: Vec3
    target: Vec3

    def play(self, steering: Steering) -> bool:
        (x, y, z), radius = self.target, steering.settings.radius
        # The floor's own place may touch a wall, whose rim then holds the feet.
        for dx, dy in ((0, 0), *WAYS):
            over = x + dx * radius / 8, y + dy * radius / 8, z
            if not steering.go_to(over, EXACT, stop=True):
                return not steering.state.grounded and steer_in_air(steering, STILL)
        return False


def drop_candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    surfaces, start, (dx, dy) = planner.surfaces, boundary.footing.position, boundary.way
    if boundary.wall:
        return
    tries = [("drop", planner.playing(boundary, Drop(start, boundary.way)))]
    for cells in (2, 3, 5):
        reach = cells * surfaces.cell
        floors = surfaces.at(surfaces.column_of(start[0] + dx * reach, start[1] + dy * reach))
        below = next((feet for feet in floors if feet[2] < start[2]), None)
        if below and planner.is_wanted(below):
            yield LinkCandidate(boundary, (WALK,), below, tries)
            return
    if point := _unknown_below(planner, boundary):
        yield LinkCandidate(boundary, (WALK,), point, tries, 1.0, is_aimed=False)


def _unknown_below(planner: Planner, boundary: Boundary) -> Vec3 | None:
    """A fall may end where the raster has no floor: wedged in a crevice, or through a hole."""
    surfaces, (x, y, z), (dx, dy) = planner.surfaces, boundary.footing.position, boundary.way
    over = x + dx * 2 * surfaces.cell, y + dy * 2 * surfaces.cell, z

    def look() -> tuple[Vec3 | None, Rectangle]:
        hit = surfaces.sight.ray(over, DOWN, DEEPEST)
        return hit.point if hit else None, around([over], 0)

    if (point := planner.remembered(("below", over), look)) is None:
        return None
    floor, (column, row) = surfaces.floor_at(point), surfaces.column_of(*over[:2])
    key = "drop", column // SPACING, row // SPACING, round(z / planner.settings.height)
    is_known = floor and not (floor.depth and planner.wants(floor))
    return point if not is_known and planner.is_among_first(key) else None
