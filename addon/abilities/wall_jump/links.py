"""Wall jumps for the search, and for Measure."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from ...analysis.lanes import Lane
from ...collision.roles import NO_CLIMB
from ...core.vectors import Vec2, Vec3
from ...kinematics import ballistics
from ...navigation.jump_links import is_seen
from ...navigation.links import steer_in_air, step_in
from ...navigation.memo import Rectangle, around
from ...navigation.planner import Boundary, LinkCandidate, Planner, Played
from ...routes.steering import EXACT, Steering
from . import rules

MOST_IN_A_ROW = 12
FURTHEST = 30.0
SPACING = 3
"""In cells. Wall jumps cost the most to try, so they are tried only this often along a wall."""
MOVES = ("wall_jump",)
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
        steer_in_air(steering, way, HELD, until=lambda state: state.on_wall and not state.ledge)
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

    def is_tall() -> tuple[bool, Rectangle]:
        wall = planner.surfaces.sight.ray(high, (-nx, -ny, 0.0), 2 * settings.radius)
        return wall is not None and wall.owner.role != NO_CLIMB, around([high], 2 * settings.radius)

    if planner.remembered(("wall", boundary.key), is_tall) and planner.is_among_first(key):
        yield LinkCandidate(boundary, MOVES, high, _Tries(planner, boundary), 1.0, False)


@dataclass(frozen=True)
class _Tries:
    """Worked out only when its turn comes, since by then much less is wanted."""

    planner: Planner
    boundary: Boundary

    def __iter__(self) -> Iterator[tuple[Hashable, Callable[[], Played]]]:
        planner, boundary = self.planner, self.boundary
        start, way = boundary.footing.position, boundary.inward
        peak = planner.rise + _rise(planner)

        def is_worth_it(feet: Vec3, highest: float = peak) -> bool:
            is_wanted = planner.is_wanted(feet) and planner.has_tries(feet, MOVES)
            return is_wanted and is_seen(planner, start, feet, highest)

        if any(map(is_worth_it, self._higher())):
            for count, last_way, floors in planner.remembered(("chain", boundary.key), self._exits):
                if aims := [feet for feet in floors if is_worth_it(feet, count * peak)]:
                    planner.spend(aims, MOVES)
                    link = WallJumps(start, way, count, last_way)
                    yield link, planner.playing(boundary, link)

    def _higher(self) -> Iterator[Vec3]:
        """The floors nearby that a wall jump could be needed for."""
        planner, start = self.planner, self.boundary.footing.position
        reach, lowest = _reach(planner), start[2] - planner.settings.height
        for tile in planner.surfaces.tiles_near(start, reach):
            for feet in (patch.floor.feet for patch in planner.wanted_in(tile)):
                if feet[2] > lowest and math.dist(feet[:2], start[:2]) < reach:
                    yield feet

    def _exits(self) -> tuple[list[tuple[int, Vec2, list[Vec3]]], Rectangle]:
        """After each jump of the chain: each way to steer, and the floors that lie that way."""
        planner, boundary, exits = self.planner, self.boundary, []
        steering, visited = (
            planner.steering_at(boundary.footing, False),
            [boundary.footing.position],
        )
        for count in _wall_to_wall(steering, boundary.inward):
            start, (x, y) = steering.state.position, steering.state.wall_normal
            sideways = [] if planner.capsule.locked else [(-y, x), (y, -x)]
            visited.append(start)
            for way in [(x, y), *sideways, (-x, -y)]:
                exits.append((count, way, _floors_beside(planner, start, (x, y), way)))
        return exits, around(visited, _reach(planner) + planner.settings.height)


def _rise(planner: Planner) -> float:
    return float(planner.settings.wall_jump_speed**2 / (2 * planner.settings.gravity or 1))


def _flight_time(planner: Planner) -> float:
    return float(2 * planner.settings.wall_jump_speed / (planner.settings.gravity or 1))


def _reach(planner: Planner) -> float:
    settings = planner.settings
    speed = settings.wall_jump_push + settings.air_share * planner.speed
    return float(min(speed * _flight_time(planner) + 3 * settings.radius, FURTHEST))


def _floors_beside(planner: Planner, start: Vec3, push: Vec2, way: Vec2) -> list[Vec3]:
    """Under or beside the path of a wall jump that is steered one way."""
    settings, surfaces, columns = planner.settings, planner.surfaces, {}
    top = start[2] + _rise(planner) + planner.hands
    for step in range(2, 14):
        time = step / 10 * _flight_time(planner)
        pushed = settings.wall_jump_push * ballistics.decay(settings.impulse_drag, time)[1]
        for extra in (0, 3 * settings.radius):
            steered = settings.air_share * planner.speed * time + extra
            x, y = (start[axis] + push[axis] * pushed + way[axis] * steered for axis in (0, 1))
            columns[surfaces.column_of(x, y)] = True
    floors = (feet for column in columns for feet in surfaces.at(column))
    return [feet for feet in floors if start[2] - settings.height < feet[2] <= top]


def go_up_shaft(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    # Near enough to the end wall to catch its ledge, and then across to the side.
    corner = (lane.front - 1.5 * steering.settings.radius, lane.width, 0.0)
    steering.go_to(corner, EXACT, stop=False)
    for _ in _wall_to_wall(steering, (0.0, 1.0)):
        if _leave(steering, (1.0, 0.0)):
            yield
