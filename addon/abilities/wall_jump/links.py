"""Wall jumps for the search, and for Measure."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.lanes import Lane
from ...core.vectors import Vec2, Vec3
from ...kinematics import ballistics
from ...navigation.links import steer_in_air, step_in
from ...navigation.planner import Boundary, LinkCandidate, Planner, Played
from ...routes.steering import EXACT, Steering
from . import rules

MOST_IN_A_ROW = 12
SPACING = 2
"""In cells. Wall jumps cost the most to try, so they are tried only this often along a wall."""
HELD = ("jump", "sprint")


@dataclass(frozen=True)
class WallJumps:
    """Jump at a wall, go from wall to wall so many times, then steer one way."""

    start: Vec3
    way: Vec2
    count: int
    last_way: Vec2

    def play(self, steering: Steering) -> bool:
        for count in _wall_to_wall(steering, self.way):
            if count == self.count:
                return _leave(steering, self.last_way)
        return False


def _leave(steering: Steering, way: Vec2) -> bool:
    return steer_in_air(steering, way, (*HELD, *steering.grab)) and step_in(steering, way)


def _wall_to_wall(steering: Steering, way: Vec2) -> Iterator[int]:
    """For as long as that gains height. Yields the count after each jump."""
    height, slowest = -math.inf, 2 * steering.settings.gravity / steering.settings.tick_rate
    steering.tick(way, "jump")
    for count in range(1, MOST_IN_A_ROW + 1):
        steer_in_air(steering, way, HELD, until_wall=True)
        # Ride the wall to the top of the rise, and let go of the button in time to press it again.
        while steering.state.on_wall and steering.state.vertical_speed > slowest > 0:
            steering.tick(way, "jump")
        state = steering.state
        if not state.on_wall or state.grounded or state.position[2] <= height:
            return
        height, way = state.position[2], state.wall_normal
        steering.tick((-way[0], -way[1]))
        if not rules.MEMORY.read(steering.tick(way, *HELD)).is_in_flight:
            return
        pushed_off = steering.checkpoint()
        yield count
        steering.restore(pushed_off)


def candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    if boundary.wall is None or boundary.crouched or "jump" not in planner.moves:
        return
    settings, (nx, ny), (x, y, z) = planner.settings, boundary.wall, boundary.footing.position
    column = (index // SPACING for index in planner.surfaces.column_of(x, y))
    key = "wall_jump", *column, round(z / settings.height), round(nx), round(ny)
    high = (x, y, z + planner.rise + settings.height / 2)
    level = planner.capsule.level
    if key not in planner.tried and level.ray(high, (-nx, -ny, 0.0), 2 * settings.radius):
        planner.tried.add(key)
        play = functools.partial(_play, planner, boundary, (-nx, -ny))
        yield LinkCandidate(("wall_jump",), high, play, difficulty=1.0, is_aimed=False)


def _play(planner: Planner, boundary: Boundary, way: Vec2) -> Played:
    steering = planner.steering_at(boundary.footing, False)
    for count in _wall_to_wall(steering, way):
        pushed_off, (x, y) = steering.checkpoint(), steering.state.wall_normal
        sideways = [] if planner.capsule.locked else [(-y, x), (y, -x)]
        for last_way in [(x, y), *sideways, (-x, -y)]:
            steering.restore(pushed_off)
            is_worth_it = _has_wanted_floor(planner, steering.state.position, (x, y), last_way)
            if is_worth_it and _leave(steering, last_way):
                yield WallJumps(boundary.footing.position, way, count, last_way), steering


def _has_wanted_floor(planner: Planner, start: Vec3, push: Vec2, way: Vec2) -> bool:
    """Whether there is any under or beside the path of a wall jump steered one way."""
    settings, surfaces = planner.settings, planner.surfaces
    top = start[2] + settings.wall_jump_speed**2 / (2 * settings.gravity or 1) + planner.hands
    for step in range(2, 14):
        time = step / 10 * settings.wall_jump_speed / (settings.gravity or 1) * 2
        pushed = settings.wall_jump_push * ballistics.decay(settings.impulse_drag, time)[1]
        for extra in (0, 3 * settings.radius):
            steered = settings.air_control * planner.speed * time + extra
            x, y = (start[axis] + push[axis] * pushed + way[axis] * steered for axis in (0, 1))
            if any(
                start[2] - settings.height < feet[2] <= top and planner.is_wanted(feet)
                for feet in surfaces.at(surfaces.column_of(x, y))
            ):
                return True
    return False


def go_up_shaft(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    # Near enough to the end wall to catch its ledge, and then across to the side.
    corner = (lane.front - 1.5 * steering.settings.radius, lane.width, 0.0)
    steering.go_to(corner, EXACT, stop=False)
    for _ in _wall_to_wall(steering, (0.0, 1.0)):
        if _leave(steering, (1.0, 0.0)):
            yield
