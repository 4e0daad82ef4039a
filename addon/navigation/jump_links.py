"""Jumps as links, and the floors that are worth jumping for."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..collision.results import is_blocked
from ..core.vectors import Vec2, Vec3
from ..kinematics import ballistics
from ..kinematics.ground import walk
from ..routes.steering import EXACT, Steering
from ..simulation.controller import Checkpoint
from .links import OffMeshLink, Presses, steer_in_air, step_in, walk_back
from .planner import Boundary, LinkCandidate, Planner

TARGETS_A_WAY = 2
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
        dx, dy = self.target[0] - self.take_off[0], self.target[1] - self.take_off[1]
        x, y = way = dx / math.hypot(dx, dy), dy / math.hypot(dx, dy)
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


def run_off_the_edge(steering: Steering, way: Vec2) -> Checkpoint | None:
    """Gives the last tick on the ground, if there is an edge."""
    for _ in range(steering.ticks(6)):
        before = steering.checkpoint()
        if not steering.tick(way, *steering.fastest).grounded:
            return before
    return None


def _jump(steering: Steering, way: Vec2, target: Vec3 | None, presses: Presses | None) -> bool:
    if steering.tick(way, "jump", *steering.fastest).grounded:
        return False
    held = (*steering.fastest, *steering.grab, *(() if presses else ("jump",)))
    return steer_in_air(steering, way, held, target, presses) and step_in(steering, way)


def run_up_for(steering: Steering, speed: float) -> float:
    settings = steering.settings
    return speed * speed / (2 * (settings.acceleration or 1)) + speed / settings.tick_rate


def long_jump_from(steering: Steering, way: Vec2, presses: Presses | None = None) -> LongJump:
    """With a run-up of just the length that puts the last step on the very edge."""
    capsule, settings = steering.controller.context.capsule, steering.settings
    footing, on, off = steering.state.footing, 0.0, 6 * settings.radius
    for _ in range(12):
        middle = (on + off) / 2
        placed = walk(capsule, footing, way[0] * middle, way[1] * middle, settings.snap_distance)
        on, off = (middle, off) if placed.support else (on, middle)
    speed = settings.top_speed
    stride, lag = (
        speed / settings.tick_rate or 1,
        speed * speed / (2 * (settings.acceleration or 1)),
    )
    strides = math.ceil((max(lag, on) + lag) / stride) + 1
    return LongJump(walk_back(steering, way, strides * stride - lag - on + 4 * EXACT), way, presses)


def floors_in_range(
    planner: Planner, boundary: Boundary, rise: float, range_to: Callable[[float], float]
) -> Iterator[Vec3]:
    """The near ends of the wanted floors that a flight might get to.

    The feet go up by `rise` at most, and `range_to` gives how far off they come down to a height.
    """
    settings, surfaces, (dx, dy) = planner.settings, planner.surfaces, boundary.way
    x, y, z = start = boundary.footing.position
    slack = 2 * settings.radius + 2 * surfaces.cell + planner.speed * settings.coyote_time
    slack += settings.ledge_look_ahead if settings.climb else 0.0

    def is_in_range(feet: Vec3) -> bool:
        furthest = range_to(feet[2] - z - planner.hands) + slack
        return math.dist(start[:2], feet[:2]) <= furthest and _is_seen(planner, start, feet, rise)

    lowest = max(min(surfaces.low[2] - z, 0.0), -DEEPEST_LOOK * settings.height)
    cells = min(LONGEST_LOOK, 1 + int((range_to(lowest - planner.hands) + slack) / surfaces.cell))
    slanted = [((dx - dy * side) / 2**0.5, (dy + dx * side) / 2**0.5) for side in (1, -1)]
    for u, v in [(dx, dy), *([] if planner.capsule.locked or boundary.wall else slanted)]:
        before, count = [z], 0
        for distance in (surfaces.cell * number for number in range(1, cells + 1)):
            floors = surfaces.at(surfaces.column_of(x + u * distance, y + v * distance))
            floors = [feet for feet in floors if feet[2] - z <= rise + planner.hands]
            for feet in floors[:2]:
                is_near_end = all(abs(feet[2] - other) > settings.radius for other in before)
                if is_near_end and planner.is_wanted(feet) and is_in_range(feet):
                    yield feet
                    count += 1
            before = [feet[2] for feet in floors]
            if count >= TARGETS_A_WAY:
                break


def _is_seen(planner: Planner, start: Vec3, feet: Vec3, highest: float) -> bool:
    """From somewhere along the top of the jump."""
    radius = planner.settings.radius
    for rise in (max(highest, feet[2] - start[2]), max(0.0, feet[2] - start[2])):
        path = [
            (*start[:2], start[2] + radius),
            (*start[:2], start[2] + rise + radius),
            (*feet[:2], max(feet[2], start[2]) + radius),
            (*feet[:2], feet[2] + radius),
        ]
        planner.surfaces.meter.ticks += 1
        if not any(is_blocked(planner.capsule.level, a, b) for a, b in itertools.pairwise(path)):
            return True
    return False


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
    return boundary.way if way[0] * boundary.way[0] + way[1] * boundary.way[1] > 0.99 else way


def jump_candidates(planner: Planner, boundary: Boundary) -> Iterator[LinkCandidate]:
    settings = planner.settings

    def range_to(rise: float) -> float:
        return planner.speed * (ballistics.time_to_fall(settings.jump_speed, rise, settings) or 0.0)

    for feet in floors_in_range(planner, boundary, planner.rise, range_to):
        yield from _jumps_to(planner, boundary, feet)


def _jumps_to(planner: Planner, boundary: Boundary, feet: Vec3) -> Iterator[LinkCandidate]:
    start = boundary.footing.position
    (way, target, away), rise = aim_at(planner, start, feet), feet[2] - start[2]
    needed = speed_needed(planner, rise, away)
    if math.isinf(needed) or not any(way):
        return

    def aimed(steering: Steering) -> OffMeshLink:
        speed = min(needed, planner.speed)
        first = start if boundary.wall else walk_back(steering, way, run_up_for(steering, speed))
        return Jump(first, start, target, speed)

    makers = [aimed] if needed < 1.15 * planner.speed or boundary.wall else []
    if needed > 0.9 * planner.speed and not boundary.wall:
        makers.append(lambda steering: long_jump_from(steering, edge_way(boundary, way)))
    moves = ("jump",) if rise <= planner.rise + planner.lip else ("jump", "climb")
    play = planner.playing(boundary, *makers)
    yield LinkCandidate(moves, feet, play, needed / (planner.speed or 1))
