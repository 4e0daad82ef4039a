"""Jumps as links, and the floors that are worth jumping for."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..collision.results import ray_between
from ..core.bisection import bisect
from ..core.vectors import Vec2, Vec3, along, between, dot, unit
from ..kinematics import ballistics
from ..kinematics.ground import walk
from ..routes.steering import EXACT, Steering
from ..simulation.controller import Checkpoint
from ..simulation.settings import Settings
from .links import OffMeshLink, Presses, steer_in_air, step_in, walk_back
from .memo import Rectangle, around
from .planner import TARGET_SIZE, Boundary, LinkCandidate, Planner
from .surfaces import Column, Floor

TARGETS_A_WAY = 2
INSET = 1.0
"""In heights: the furthest onto a floor that a jump aims."""
LONGEST_LOOK = 150
"""In cells."""
DEEPEST_LOOK = 3
"""In heights. A jump down further than that is not looked for any further off."""


@dataclass(frozen=True)
class Jump:
    """Run from `start` to `take_off` at a speed, jump, and steer for `target`."""

    start: Vec3
    take_off: Vec3
    target: Vec3
    speed: float
    presses: Presses | None = None

    def play(self, steering: Steering) -> bool:
        settings = steering.settings
        x, y = way = unit(between(self.take_off, self.target))
        gait = ("sprint",) if self.speed > settings.walk_speed else ()
        for _ in range(steering.ticks(3)):
            u, v, away = steering.way_to(self.take_off)
            is_there = (u * x + v * y) * away < 0.5 * self.speed / settings.tick_rate + EXACT
            if is_there or not steering.state.grounded or steering.state.on_wall:
                break
            share = self.speed / (steering.top_speed(*gait) or 1)
            steering.tick((x * share, y * share), *gait)
        steering.is_crouching = False
        return _jump(steering, way, self.target, self.presses)


@dataclass(frozen=True)
class LongJump:
    """The furthest jump there is: at full speed, and at the last moment that the rules allow."""

    start: Vec3
    way: Vec2
    presses: Presses | None = None

    def play(self, steering: Steering) -> bool:
        before = run_off_the_edge(steering, self.way)
        if before is None:
            return False
        if steering.state.ground_coyote <= 0:
            steering.restore(before)
        last_tick = 1.001 / steering.settings.tick_rate
        while steering.state.ground_coyote > last_tick and not steering.state.grounded:
            steering.tick(self.way, *steering.fastest)
        return _jump(steering, self.way, None, self.presses)


def run_off_the_edge(steering: Steering, way: Vec2, *held: str) -> Checkpoint | None:
    """Gives the last tick on the ground, if there is an edge."""
    for _ in range(steering.ticks(6)):
        before = steering.checkpoint()
        if not steering.tick(way, *steering.fastest, *held).grounded:
            return before
    return None


def _jump(steering: Steering, way: Vec2, target: Vec3 | None, presses: Presses | None) -> bool:
    if steering.tick(way, "jump", *steering.fastest).grounded:
        return False
    held = (*steering.fastest, *steering.grab, *(() if presses else ("jump",)))
    return steer_in_air(steering, way, held, target, presses) and step_in(steering, way)


def _speeding_up(settings: Settings, speed: float) -> float:
    """The distance that it takes, from rest."""
    return speed * speed / (2 * (settings.least_acceleration or 1))


def run_up_for(steering: Steering, speed: float) -> float:
    return _speeding_up(steering.settings, speed) + speed / steering.settings.tick_rate


def long_jump_from(
    steering: Steering, way: Vec2, presses: Presses | None = None, lead: float = 0.0
) -> LongJump:
    """With a run-up of just the length that puts the last step on the very edge.

    It is at full speed for `lead` seconds more than it has to be.
    """
    capsule, settings = steering.controller.context.capsule, steering.settings
    footing, snap, speed = steering.state.footing, settings.snap_distance, settings.top_speed

    def is_on_ground(distance: float) -> bool:
        return bool(walk(capsule, footing, way[0] * distance, way[1] * distance, snap).support)

    on, _ = bisect(is_on_ground, 0.0, 6 * settings.radius, 12)
    stride, lag = speed / settings.tick_rate or 1, _speeding_up(settings, speed)
    strides = math.ceil((max(lag, on) + lag) / stride) + 1 + steering.ticks(lead)
    return LongJump(walk_back(steering, way, strides * stride - lag - on + 4 * EXACT), way, presses)


def floors_in_range(
    planner: Planner,
    boundary: Boundary,
    moves: tuple[str, ...],
    rise: float,
    range_to: Callable[[float], float],
) -> Iterator[Vec3]:
    """The near ends of the wanted floors that a flight might get to.

    The feet go up by `rise` at most, and `range_to` gives how far off they come down to a height.
    """
    settings, surfaces = planner.settings, planner.surfaces
    _, _, z = start = boundary.footing.position
    slack = planner.slack + (settings.ledge_look_ahead if settings.climb else 0.0)

    top, (dx, dy) = z + rise + planner.hands, map(int, boundary.way)

    def is_worth_it(floor: Floor) -> bool:
        away = math.dist(start[:2], floor.feet[:2])
        is_in_range = away <= range_to(floor.feet[2] - z - planner.hands) + slack
        is_open = is_in_range and planner.has_room(floor) and planner.has_tries(floor.feet, moves)
        return is_open and is_seen(planner, start, floor.feet, rise)

    lowest = max(min(surfaces.low[2] - z, 0.0), -DEEPEST_LOOK * settings.height)
    reach = min(LONGEST_LOOK * surfaces.cell, range_to(lowest - planner.hands) + slack)
    slants = (
        [] if planner.capsule.locked or boundary.wall else [(dx - dy, dy + dx), (dx + dy, dy - dx)]
    )
    for way in [(dx, dy), *slants]:
        chosen: list[Vec3] = []
        for floor in _wanted_ends(planner, start, way, top, reach):
            feet, size = floor.feet, TARGET_SIZE * surfaces.cell
            if all(math.dist(feet, other) > size for other in chosen) and is_worth_it(floor):
                chosen.append(feet)
                if len(chosen) == TARGETS_A_WAY:
                    break
        yield from chosen


def _wanted_ends(
    planner: Planner, start: Vec3, way: Column, top: float, reach: float
) -> Iterator[Floor]:
    """In a strip, and the nearest first. None is beyond what is in the way both low and high."""
    surfaces, radius, (x, y, z) = planner.surfaces, planner.settings.radius, start
    stride, clear = math.hypot(*way), None

    def look() -> tuple[float, Rectangle]:
        (u, v), most = (way[0] / stride, way[1] / stride), 0.0
        for height in (top + radius, z + 2 * radius, (z + top) / 2 + radius):
            if most < reach:
                hit = surfaces.sight.ray((x, y, height), (u, v, 0.0), reach)
                most = max(most, hit.distance if hit else reach)
        return most + 3 * surfaces.cell, around([start, (x + u * most, y + v * most, z)], 0)

    count, width = int(reach / surfaces.cell / stride) + 2, 0 if planner.capsule.locked else 1
    ends = surfaces.near_ends(surfaces.column_of(x, y), way, count, width)
    wanted = [f for f in ends if not f.is_cramped and f.feet[2] <= top and planner.wants(f)]
    for floor in sorted(wanted, key=lambda floor: round(math.dist(floor.feet[:2], start[:2]), 1)):
        if (away := math.dist(floor.feet[:2], start[:2])) > 3 * surfaces.cell:
            clear = clear or planner.remembered(("clear", start, way, top, reach), look)
            if away > clear:
                return
        yield floor


def is_seen(planner: Planner, start: Vec3, feet: Vec3, highest: float) -> bool:
    """From somewhere along the top of the jump."""
    radius, level = planner.settings.radius, planner.surfaces.sight

    def is_open(rise: float) -> bool:
        path = [
            (*start[:2], start[2] + radius),
            (*start[:2], start[2] + rise + radius),
            (*feet[:2], max(feet[2], start[2]) + radius),
            (*feet[:2], feet[2] + radius),
        ]
        planner.surfaces.meter.ticks += 1
        return not any(ray_between(level, a, b) for a, b in itertools.pairwise(path))

    def look() -> tuple[bool, Rectangle]:
        rises = {max(highest, feet[2] - start[2]), max(0.0, feet[2] - start[2])}
        return any(map(is_open, sorted(rises, reverse=True))), around([start, feet], 0)

    return planner.remembered(("seen", start, feet, highest), look)


def aim_at(planner: Planner, start: Vec3, feet: Vec3) -> tuple[Vec2, Vec3, float]:
    """The direction to a floor's near end, a target just past that, and how far off it is."""
    away, past = math.dist(start[:2], feet[:2]), planner.settings.radius / 2
    x, y = (feet[0] - start[0]) / (away or 1), (feet[1] - start[1]) / (away or 1)
    return (x, y), (feet[0] + x * past, feet[1] + y * past, feet[2]), away + past


def speed_needed(planner: Planner, rise: float, away: float) -> float:
    """By a plain jump, for the feet or else the hands. It is inf if the floor is too high."""
    lowest = rise - (planner.lip if rise <= planner.rise + planner.lip else planner.hands)
    if lowest <= planner.rise:
        lowest = min(rise, lowest + planner.lip / 2, planner.rise)
    time = ballistics.time_to_fall(planner.settings.jump_speed, lowest, planner.settings)
    return away / time if time else math.inf


def edge_way(boundary: Boundary, way: Vec2) -> Vec2:
    """The walk's own direction, if that is all but the same."""
    return boundary.way if dot(way, boundary.way) > 0.99 else way


def jump_candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    settings = planner.settings

    def range_to(rise: float) -> float:
        return planner.speed * (ballistics.time_to_fall(settings.jump_speed, rise, settings) or 0.0)

    for feet in floors_in_range(planner, boundary, ("jump",), planner.rise, range_to):
        yield from jumps_to(planner, boundary, feet)


def _inset(planner: Planner, near_end: Vec3, way: Vec2) -> float:
    """How far on the middle of a floor is."""
    cell = planner.surfaces.cell
    most = math.ceil(2 * INSET * planner.settings.height / cell)
    points = (along(near_end, way, cell * n) for n in range(1, most + 1))
    return len(list(itertools.takewhile(planner.surfaces.floor_at, points))) * cell / 2


def jumps_to(planner: Planner, boundary: Boundary, feet: Vec3) -> Iterator[LinkCandidate]:
    start = boundary.footing.position
    (way, target, away), rise = aim_at(planner, start, feet), feet[2] - start[2]
    needed = speed_needed(planner, rise, away)
    if math.isinf(needed) or not any(way):
        return

    def aimed(target: Vec3, speed: float, lead: float, steering: Steering) -> OffMeshLink:
        run_up = run_up_for(steering, speed) + lead
        return Jump(
            start if boundary.wall else walk_back(steering, way, run_up), start, target, speed
        )

    makers: list[tuple[float, Callable[[Steering], OffMeshLink]]] = []
    # Well onto the floor if it can, since a jump for its very edge leaves no room for error.
    spare = 0.0 if boundary.wall else away * (planner.speed / (needed or 1) - 1)
    if (more := min(_inset(planner, target, way), spare)) > planner.settings.radius:
        further = along(target, way, more)
        makers.append((more, functools.partial(aimed, further, needed * (1 + more / away), more)))
    if needed < 1.15 * planner.speed or boundary.wall:
        makers.append((0, functools.partial(aimed, target, min(needed, planner.speed), 0.0)))
    if needed > 0.9 * planner.speed and not boundary.wall:
        makers.append((-1, lambda steering: long_jump_from(steering, edge_way(boundary, way))))
    moves = ("jump",) if rise <= planner.rise + planner.lip else ("jump", "climb")
    tries = [(name, planner.playing(boundary, make)) for name, make in makers]
    yield LinkCandidate(boundary, moves, feet, tries, needed / (planner.speed or 1))


def jumps_at(
    planner: Planner, boundary: Boundary, aim: Vec3, move: str, towards: Vec3
) -> Iterator[LinkCandidate]:
    """At something that takes the character on by a move, such as a ladder."""
    start = boundary.footing.position
    if "jump" in planner.moves and is_seen(planner, start, aim, planner.rise):
        for jump in jumps_to(planner, boundary, aim):
            tries = [((name, aim), play) for name, play in jump.tries]
            yield LinkCandidate(boundary, ("jump", move), towards, tries, jump.difficulty)


def jump_range(planner: Planner) -> float:
    """With a late take-off and a drop of its own height."""
    settings = planner.settings
    time = ballistics.time_to_fall(settings.jump_speed, -settings.height, settings) or 0.0
    far = planner.speed * (time + settings.coyote_time) + 3 * settings.radius
    return min(far, LONGEST_LOOK * planner.surfaces.cell)
