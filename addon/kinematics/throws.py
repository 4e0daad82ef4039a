"""The arc on which a launch pad throws a body to a place."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ..core.vectors import Vec2, Vec3
from . import ballistics
from .limits import AirLimits

LEAST_CLEARANCE, CLEARANCE = 1.5, 0.25
"""Of the top of the arc over its higher end: in metres, and as a share of its length."""
LEADS = 8
"""Rounds of aiming at where a moving target will be by then."""


class Throw(NamedTuple):
    velocity: Vec2
    upward_speed: float
    seconds: float


def throw_to(
    start: Vec3, target_after: Callable[[float], Vec3], over: float, settings: AirLimits
) -> Throw | None:
    """It also clears the height `over`. None if the character never comes down."""
    throw, seconds = None, 0.0
    for _ in range(LEADS):
        x, y, z = target = target_after(seconds)
        top = max(start[2], z, over) + max(LEAST_CLEARANCE, CLEARANCE * math.dist(start, target))
        speed = math.sqrt(2 * settings.gravity * (top - start[2]))
        time = ballistics.time_to_fall(speed, z - start[2], settings)
        if not time:
            return None
        throw = Throw(((x - start[0]) / time, (y - start[1]) / time), speed, time)
        if time == seconds:
            break
        seconds = time
    return throw


def arc_of(start: Vec3, throw: Throw, settings: AirLimits, count: int) -> list[Vec3]:
    (x, y, z), (u, v), fastest = start, throw.velocity, settings.terminal_speed
    times = (throw.seconds * step / count for step in range(count + 1))
    return [
        (x + u * t, y + v * t, z + ballistics.fall(throw.upward_speed, t, settings, fastest)[1])
        for t in times
    ]
