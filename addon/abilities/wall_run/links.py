"""Wall runs for the search, and for Measure."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ...analysis.lanes import HALF_WIDTH, Lane, Lanes, Prism, block
from ...collision.results import Hit
from ...collision.roles import SOLID
from ...core.vectors import STILL, Vec2, Vec3, along, between, dot, unit
from ...kinematics import ballistics
from ...navigation.air_moves import AHEAD, AirPlan, air_moves_of
from ...navigation.jump_links import is_seen, jump_range, run_up_for
from ...navigation.links import Presses, steer_in_air, step_in, walk_back
from ...navigation.memo import Rectangle, around
from ...navigation.planner import Boundary, LinkCandidate, Planner
from ...routes.steering import EXACT, Steering
from ...simulation.settings import Settings
from ...simulation.state import State
from . import rules

MOVES = ("jump", "wall_run")
MOST_WALLS, TARGETS = 3, 4
ASIDE, FURTHEST_ASIDE = 1.4, 4.0
"""In heights: how far to the side a wall is looked for, and a floor to end on."""
STAND_OFF, CLOSING = 0.5, 0.2
"""The run-up's distance from the wall in radii, and how steeply the jump closes in on it."""
SPACING = 4
"""In cells."""


@dataclass(frozen=True)
class WallRun:
    """Run from `start`, jump at `take_off`, and leave each wall in time to land on `target`."""

    start: Vec3
    take_off: Vec3
    way: Vec2
    inward: Vec2
    target: Vec3
    kicks: bool
    presses: Presses | None = None

    def play(self, steering: Steering) -> bool:
        held, steering.is_crouching = steering.fastest, False
        for _ in range(steering.ticks(3)):
            ahead = dot(between(steering.state.position, self.take_off), self.way)
            if ahead <= 0 or not steering.tick(self.way, *held).grounded:
                break
        steering.tick(self.inward, "jump", *held)
        steer_in_air(steering, self.inward, ("jump", *held), until=_is_running)
        for count in range(MOST_WALLS + 1):
            if not _is_running(steering.state):
                return bool(count) and steering.state.grounded and step_in(steering, self.way)
            self._run(steering)
            grabbing = (*held, *steering.grab, *(() if self.presses else ("jump",) * self.kicks))
            steer_in_air(steering, self.way, grabbing, self.target, self.presses, _is_running)
        return False

    def _run(self, steering: Steering) -> None:
        settings, held = steering.settings, steering.fastest
        for _ in range(steering.ticks(settings.wall_run_time) + 1):
            state, before = steering.state, steering.checkpoint()
            way, speed = unit(state.input_velocity), math.hypot(*state.input_velocity)
            rising = settings.wall_jump_speed if self.kicks else state.velocity[2]
            time = ballistics.time_to_fall(rising, self.target[2] - state.position[2], settings)
            left = dot(between(state.position, self.target), way)
            is_due = left < speed * (time or 0.0) * (1 - settings.air_share / 2)
            if is_due and not self.kicks:
                steering.tick(STILL)
                return
            if is_due or not _is_running(steering.tick(way, *held)):
                if self.kicks:
                    steering.restore(before)
                    steering.tick(way, "jump", *held)
                return


def _is_running(state: State) -> bool:
    return state.activity == rules.WALL_RUNNING


def _beside(
    wall: Vec3,
    normal: Vec2,
    way: Vec2,
    target: Vec3,
    ending: tuple[bool, Presses | None],
    steering: Steering,
) -> WallRun:
    """From as near the wall as it can get, level with where it stands."""
    here, radius = steering.state.position, steering.settings.radius
    spare = dot(between(wall, here), normal) - (1 + STAND_OFF) * radius
    take_off = walk_back(steering, normal, spare) if spare > 0 else here
    steering.go_to(take_off, radius / 6, stop=True)
    gap = dot(between(wall, take_off), normal) - radius
    slant = min(CLOSING + max(0.0, gap - STAND_OFF * radius) / steering.settings.height, 0.9)
    inward = unit((way[0] - normal[0] * slant, way[1] - normal[1] * slant))
    run = way if slant < 2 * CLOSING else inward
    start = walk_back(steering, run, run_up_for(steering, steering.settings.top_speed))
    return WallRun(start, take_off, run, inward, target, *ending)


def _walls_beside(planner: Planner, boundary: Boundary) -> tuple[list[Hit], Rectangle]:
    settings, start, (x, y) = planner.settings, boundary.footing.position, boundary.way
    aheads, reach = (0.6 * settings.height, 1.5 * settings.height), ASIDE * settings.height
    walls: list[Hit] = []
    for side in (1, -1):
        eyes = (along(start, (x, y), ahead, planner.rise + settings.height / 2) for ahead in aheads)
        hits = (planner.surfaces.sight.ray(eye, (-y * side, x * side, 0.0), reach) for eye in eyes)
        good = (
            h for h in hits if h and h.owner.role == SOLID and abs(dot(h.normal, (-y, x))) > 0.7
        )
        walls += filter(None, [next(good, None)])
    return walls, around([start], aheads[1] + reach)


def candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    if boundary.wall or boundary.crouched or "jump" not in planner.moves or planner.capsule.locked:
        return
    settings, start = planner.settings, boundary.footing.position
    air_moves = air_moves_of(settings, planner.moves)
    kicks = [False, *[True] * ("wall_jump" in planner.moves)]
    endings: list[tuple[bool, Presses | None]] = [(kick, None) for kick in kicks]
    endings += [(kicks[-1], AirPlan(air_moves, 0.0))] if air_moves else []
    look = functools.partial(_walls_beside, planner, boundary)
    for wall in planner.remembered(("walls beside", boundary.key), look):
        normal = unit(wall.normal)
        way = rules.tangent_of(normal, dot(boundary.way, rules.tangent_of(normal, 1)))
        column = (index // SPACING for index in planner.surfaces.column_of(*wall.point[:2]))
        if planner.is_among_first(("wall_run", *column, round(start[2]), boundary.way), 2):
            for feet in _floors_along(planner, start, way):
                makers = (
                    functools.partial(_beside, wall.point, normal, way, feet, e) for e in endings
                )
                tries = [((n, normal), planner.playing(boundary, m)) for n, m in enumerate(makers)]
                yield LinkCandidate(boundary, MOVES, feet, tries, 1.0)


def _floors_along(planner: Planner, start: Vec3, way: Vec2) -> Iterator[Vec3]:
    """The nearest few that are wanted, well apart."""
    settings, jump = planner.settings, jump_range(planner)
    reach = min(MOST_WALLS * (planner.speed * settings.wall_run_time + jump), 60.0)
    top = start[2] + (MOST_WALLS + 1) * planner.rise + planner.hands

    def is_placed(feet: Vec3) -> bool:
        away = between(start, feet)
        is_ahead = jump / 2 < dot(away, way) < reach and -3 * settings.height < away[2]
        is_beside = abs(dot(away, (way[1], -way[0]))) < FURTHEST_ASIDE * settings.height
        return is_ahead and is_beside and feet[2] < top

    tiles = planner.surfaces.tiles_near(along(start, way, reach / 2), reach / 2)
    floors = (patch.floor.feet for tile in tiles for patch in planner.wanted_in(tile))
    chosen: list[Vec3] = []
    for feet in sorted(filter(is_placed, floors), key=lambda feet: math.dist(feet, start)):
        is_apart = all(math.dist(feet, other) > 2 * settings.height for other in chosen)
        if (
            is_apart
            and planner.has_tries(feet, MOVES)
            and is_seen(planner, start, feet, planner.rise)
        ):
            chosen.append(feet)
            yield feet
            if len(chosen) == TARGETS:
                return


def _longest(lanes: Lanes) -> float:
    settings: Settings = lanes.settings
    return float(lanes.longest_jump + settings.top_speed * settings.wall_run_time + lanes.unit)


def walled_gap(lanes: Lanes, size: float) -> Lane:
    length, half = max(size, _longest(lanes)), lanes.half_width
    wall = block(lanes.front - lanes.unit, lanes.front + length, -lanes.unit, lanes.out_of_reach)
    return lanes.lane(length, 0, Prism(wall, (half, half + lanes.unit / 6)), gap=size)


def sizes(lanes: Lanes) -> tuple[float, float]:
    return lanes.longest_jump / 2, _longest(lanes)


def run_across(steering: Steering, lane: Lane, _moves: tuple[str, ...]) -> Iterator[None]:
    wall = (lane.front, HALF_WIDTH * steering.settings.height, 0.0)
    steering.go_to((lane.front, 0.0, 0.0), EXACT, stop=True)
    run = _beside(wall, (0.0, -1.0), AHEAD, along(lane.goal, AHEAD, 1e3), (False, None), steering)
    if steering.go_to(run.start, EXACT, stop=True) and run.play(steering):
        yield
