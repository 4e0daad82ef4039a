"""Ways to get where walking does not lead. Each is played on the real controller.

They steer by what happens, not by a script, so one that worked from a standstill mostly works at
the end of a run too.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from ..core.vectors import Vec2, Vec3
from ..kinematics import ballistics
from ..kinematics.ground import walk
from ..routes.steering import EXACT, Steering
from ..simulation.commands import CLIMB, JUMP, SPRINT
from ..simulation.state import CLIMBING, ON_LEDGE

LONGEST_FLIGHT = 6.0
MOST_WALL_JUMPS = 12
STEP_IN = 0.8
"""In radii: how far to walk on after a landing, to be off the very edge."""


class OffMeshLink(Protocol):
    @property
    def start(self) -> Vec3: ...

    def play(self, steering: Steering) -> bool:
        """From at or near `start`, until it is on the ground again. Whether it is."""


def _finish(
    steering: Steering,
    move: Vec2,
    buttons: int,
    target: Vec3 | None = None,
    until_wall: bool = False,
) -> bool:
    """Go on through the air, and up any ledge that is caught."""
    floor, respawns = (
        steering.controller.world.lowest - steering.settings.height,
        steering.state.respawns,
    )
    for _ in range(steering.ticks(LONGEST_FLIGHT + steering.settings.climb_time)):
        state = steering.state
        if state.grounded or (until_wall and state.on_wall and state.activity not in ON_LEDGE):
            break
        if state.position[2] < floor or state.respawns != respawns:
            return False
        if state.activity in ON_LEDGE:
            steering.tick(move, CLIMB)
        else:
            # Grab only at the last: a lip that the jump would clear is better cleared.
            held = buttons & ~CLIMB if state.vertical_speed > 0 else buttons
            steering.tick(
                _homing(steering, target, buttons) if target and not state.on_wall else move, held
            )
    return steering.state.grounded


def _homing(steering: Steering, target: Vec3, buttons: int) -> Vec2:
    state, settings = steering.state, steering.settings
    x, y, away = steering.way_to(target)
    left = ballistics.time_to_fall(state.vertical_speed, target[2] - state.position[2], settings)
    control = settings.air_control * steering.top_speed(buttons)
    if left is None or not control or left < 2 / settings.tick_rate:
        return x, y
    kept = 1 - settings.air_control
    u, v = (
        (way * away / left - kept * at) / control
        for way, at in zip((x, y), state.take_off, strict=True)
    )
    return u, v


def _step_in(steering: Steering, way: Vec2) -> bool:
    state = steering.state
    if not state.is_on_face:
        (x, y, z), reach = state.position, STEP_IN * steering.settings.radius
        steering.go_to((x + way[0] * reach, y + way[1] * reach, z), reach / 2, stop=False)
    return steering.state.grounded


@dataclass(frozen=True)
class Drop:
    start: Vec3
    way: Vec2

    def play(self, steering: Steering) -> bool:
        # No faster than a walk, and with no input in the air, so as to come down near the wall.
        for _ in range(
            steering.ticks(1 + 4 * steering.settings.radius / (steering.top_speed(0) or 1))
        ):
            if not steering.tick(self.way).grounded:
                return _finish(steering, (0.0, 0.0), 0)
        return False


@dataclass(frozen=True)
class Climb:
    start: Vec3
    way: Vec2

    def play(self, steering: Steering) -> bool:
        for _ in range(steering.ticks(0.3)):
            if steering.tick(self.way, CLIMB).activity == CLIMBING:
                return _finish(steering, self.way, 0)
        return False


@dataclass(frozen=True)
class Jump:
    """Run from `start` to `take_off` at a speed, jump, and steer for `target`."""

    start: Vec3
    take_off: Vec3
    target: Vec3
    speed: float
    grabs: bool

    def play(self, steering: Steering) -> bool:
        settings = steering.settings
        dx, dy = self.target[0] - self.take_off[0], self.target[1] - self.take_off[1]
        x, y = way = dx / math.hypot(dx, dy), dy / math.hypot(dx, dy)
        gait = SPRINT * (self.speed > settings.walk_speed)
        for _ in range(steering.ticks(3)):
            u, v, away = steering.way_to(self.take_off)
            if (
                (u * x + v * y) * away < 0.5 * self.speed / settings.tick_rate + EXACT
                or not steering.state.grounded
                or steering.state.on_wall
            ):
                break
            share = self.speed / (steering.top_speed(gait) or 1)
            steering.tick((x * share, y * share), gait)
        steering.posture = 0
        in_air = JUMP | SPRINT * (settings.sprint_speed > settings.walk_speed) | CLIMB * self.grabs
        if steering.tick(way, in_air & ~CLIMB).grounded:
            return False
        return _finish(steering, way, in_air, self.target) and _step_in(steering, way)


@dataclass(frozen=True)
class LongJump:
    """The furthest jump there is: at full speed, and at the last moment that the rules allow."""

    start: Vec3
    way: Vec2
    grabs: bool

    def play(self, steering: Steering) -> bool:
        settings = steering.settings
        gait = SPRINT * (settings.sprint_speed > settings.walk_speed)
        for _ in range(steering.ticks(6)):
            if not steering.tick(self.way, gait).grounded:
                break
        else:
            return False
        if steering.state.ground_coyote <= 0:
            steering.controller.rewind(steering.now - 1)
        while (
            steering.state.ground_coyote > 1.001 / settings.tick_rate
            and not steering.state.grounded
        ):
            steering.tick(self.way, gait)
        steering.tick(self.way, gait | JUMP)
        return _finish(steering, self.way, gait | JUMP | CLIMB * self.grabs) and _step_in(
            steering, self.way
        )


def run_up(steering: Steering, way: Vec2, distance: float) -> Vec3:
    """The place as far back from the character as it can walk, up to a distance."""
    state, capsule = steering.state, steering.controller.context.capsule
    footing = state.footing
    for share in (1, 0.5, 0.25):
        placed = walk(
            capsule,
            footing,
            -way[0] * distance * share,
            -way[1] * distance * share,
            steering.settings.snap_distance,
        )
        if placed.support and not placed.barriers:
            return placed.position
    return state.position


def long_jump_from(steering: Steering, way: Vec2, grabs: bool) -> LongJump:
    """With a run-up of just the length that puts the last step on the very brink."""
    state, capsule, settings = (
        steering.state,
        steering.controller.context.capsule,
        steering.settings,
    )
    footing = state.footing
    on, off = 0.0, 6 * settings.radius
    for _ in range(12):
        middle = (on + off) / 2
        placed = walk(capsule, footing, way[0] * middle, way[1] * middle, settings.snap_distance)
        on, off = (middle, off) if placed.support else (on, middle)
    speed = max(settings.walk_speed, settings.sprint_speed)
    acceleration = settings.acceleration or 1
    stride, lag = speed / settings.tick_rate or 1, speed * speed / (2 * acceleration)
    strides = math.ceil((max(lag, on) + lag) / stride) + 1
    return LongJump(run_up(steering, way, strides * stride - lag - on + 4 * EXACT), way, grabs)


@dataclass(frozen=True)
class WallJumps:
    """Jump at a wall, go from wall to wall so many times, then steer one way."""

    start: Vec3
    way: Vec2
    count: int
    last_way: Vec2
    grabs: bool

    def play(self, steering: Steering) -> bool:
        for count in wall_jumps(steering, self.way):
            if count == self.count:
                return self.leave(steering)
        return False

    def leave(self, steering: Steering) -> bool:
        buttons = JUMP | SPRINT | CLIMB * self.grabs
        return _finish(steering, self.last_way, buttons) and _step_in(steering, self.last_way)


def wall_jumps(steering: Steering, way: Vec2) -> Iterator[int]:
    """Go from wall to wall while that gains height. Yields the count after each jump."""
    height = -math.inf
    steering.tick(way, JUMP)
    for count in range(1, MOST_WALL_JUMPS + 1):
        _finish(steering, way, JUMP | SPRINT, until_wall=True)
        # Ride the wall to the top of the rise, and let go of the button in time to press it again.
        while (
            steering.state.on_wall
            and steering.state.vertical_speed
            > 2 * steering.settings.gravity / steering.settings.tick_rate
            > 0
        ):
            steering.tick(way, JUMP)
        if (
            not steering.state.on_wall
            or steering.state.grounded
            or steering.state.position[2] <= height
        ):
            return
        height, way = steering.state.position[2], steering.state.wall_normal
        steering.tick((-way[0], -way[1]))
        if not steering.tick(way, JUMP | SPRINT).rising_from_wall:
            return
        now = steering.now
        yield count
        steering.controller.rewind(now)
