"""Off-mesh links: ways to get where walking does not lead, each played on the real controller.

They steer by what happens, not by a script, so one that worked from a standstill mostly works at
the end of a run too.
"""

import math
from collections.abc import Callable
from typing import Protocol

from ..collision.roles import LAUNCH
from ..core.vectors import STILL, Vec2, Vec3
from ..kinematics import ballistics
from ..kinematics.ground import walk
from ..routes.steering import Steering
from ..simulation import registry
from ..simulation.state import State

LONGEST_FLIGHT, LONGEST_CLIMB = 6.0, 120.0
"""In seconds. Going up or down a ladder counts only towards the second."""
SLOWEST, IDLING = 0.05, 5
"""A tick at under that many m/s, as when it floats or is stuck, counts as so many more."""
REBOUND = 0.2
"""In seconds on the ground: the longest that a bounce is waited for."""
STEP_IN = 0.8
"""In radii: how far to walk on after a landing, to be off the very edge."""

Held = tuple[str, ...]


class OffMeshLink(Protocol):
    @property
    def start(self) -> Vec3: ...

    def play(self, steering: Steering) -> bool:
        """From at or near `start`, until it is on the ground again. Whether it is."""


class Presses(Protocol):
    """What is done with the buttons during a flight."""

    def held(self, steering: Steering) -> Held: ...
    def is_over(self, steering: Steering) -> bool: ...


def has_landed(steering: Steering) -> bool:
    """For good. If a user's move answers the landing with a bounce, that is played first."""
    state, abilities = steering.state, steering.settings.abilities
    if not state.grounded or all(each.is_built_in for each in registry.active(abilities)):
        return state.grounded
    landed, wish, held = steering.checkpoint(), state.wish_direction, state.buttons
    for _ in range(steering.ticks(REBOUND)):
        if steering.tick(wish, *held).vertical_speed > 0 and not steering.state.grounded:
            return False
    steering.restore(landed)
    return True


def steer_in_air(
    steering: Steering,
    way: Vec2,
    held: Held = (),
    target: Vec3 | None = None,
    presses: Presses | None = None,
    until: Callable[[State], object] | None = None,
) -> bool:
    """Go on through the air, and up any ledge that is caught. Whether it ends on the ground."""
    settings, respawns = steering.settings, steering.state.respawns
    floor = steering.controller.world.lowest - settings.height
    # Grab only at the last: a lip that the jump would clear is better cleared.
    without_grab = tuple(name for name in held if name != "climb")
    left = steering.ticks(LONGEST_FLIGHT + settings.climb_time)
    for _ in range(steering.ticks(LONGEST_CLIMB)):
        is_down, state = has_landed(steering), steering.state
        if is_down or (until and until(state)) or left <= 0:
            break
        left -= not (state.ledge and state.velocity[2] != state.base_velocity[2])
        left -= IDLING * (math.dist(state.velocity, state.base_velocity) < SLOWEST)
        if any(each.owner.role == LAUNCH for each in steering.controller.context.touched):
            way, held, without_grab, target, presses = STILL, (), (), None, None  # It has the aim.
        if state.position[2] < floor or state.respawns != respawns:
            return False
        if presses and target and state.position[2] >= target[2]:
            x, y, _ = steering.way_to(target)
            presses = presses if x * way[0] + y * way[1] > 0 else None  # It is there: come down.
        if state.ledge:
            steering.tick(way, "climb")
        elif presses and not presses.is_over(steering):
            steering.tick(way, *without_grab, *presses.held(steering))
        else:
            wish = _homing(steering, target, held) if target and not state.on_wall else way
            is_rising = state.vertical_speed > 0
            more = presses.held(steering) if presses else ()
            steering.tick(wish, *(without_grab if is_rising else held), *more)
    return steering.state.grounded


def _homing(steering: Steering, target: Vec3, held: Held) -> Vec2:
    state, settings = steering.state, steering.settings
    x, y, away = steering.way_to(target)
    left = ballistics.time_to_fall(state.vertical_speed, target[2] - state.position[2], settings)
    control = settings.air_share * settings.gait_speed(held)
    if left is None or not control or left < 2 / settings.tick_rate:
        return x, y
    kept = 1 - settings.air_share
    u, v = (
        (way * away / left - kept * at) / control
        for way, at in zip((x, y), state.take_off_velocity, strict=True)
    )
    return u, v


def step_in(steering: Steering, way: Vec2) -> bool:
    state = steering.state
    if not state.is_on_face:
        (x, y, z), reach = state.position, STEP_IN * steering.settings.radius
        steering.go_to((x + way[0] * reach, y + way[1] * reach, z), reach / 2, stop=False)
    return steering.state.grounded


def walk_back(steering: Steering, way: Vec2, distance: float) -> Vec3:
    """The place as far back from the character as it can walk, up to a distance."""
    state, capsule = steering.state, steering.controller.context.capsule
    x, y, z = state.position
    steering.meter.visited.append((x - way[0] * distance, y - way[1] * distance, z))
    for share in (1, 0.5, 0.25):
        dx, dy = -way[0] * distance * share, -way[1] * distance * share
        placed = walk(capsule, state.footing, dx, dy, steering.settings.snap_distance)
        if placed.support and not placed.barriers:
            return placed.position
    return state.position
