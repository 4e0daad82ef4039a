"""Walking off an edge."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..core.vectors import STILL, Vec2, Vec3
from ..routes.steering import Steering
from .links import steer_in_air
from .moves import WALK
from .planner import Boundary, LinkCandidate, Planner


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


def drop_candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    surfaces, start, (dx, dy) = planner.surfaces, boundary.footing.position, boundary.way
    for cells in () if boundary.wall else (2, 3, 5):
        reach = cells * surfaces.cell
        floors = surfaces.at(surfaces.column_of(start[0] + dx * reach, start[1] + dy * reach))
        below = next((feet for feet in floors if feet[2] < start[2]), None)
        if below and planner.is_wanted(below):
            play = planner.playing(boundary, lambda _: Drop(start, boundary.way))
            yield LinkCandidate(boundary, (WALK,), below, [("drop", play)])
            return
