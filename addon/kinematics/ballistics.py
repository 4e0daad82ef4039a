"""Speeds and distances over a stretch of time, integrated exactly so that no tick rate shows."""

import decimal
import functools
import math

from ..core.bisection import bisect
from ..core.vectors import Vec2
from .limits import AirLimits, Response

CLOSE_ENOUGH = 0.1
"""In m/s. An eased velocity that is this near to the input's takes it, as Unity's does."""


def approach(velocity: Vec2, wanted: Vec2, acceleration: float, dt: float) -> tuple[Vec2, Vec2]:
    """The velocity after closing in on another at a steady rate, and the distance covered."""
    (x, y), (to_x, to_y) = velocity, wanted
    if x == to_x and y == to_y:
        return velocity, (x * dt, y * dt)
    gap = math.hypot(to_x - x, to_y - y)
    if gap > acceleration * dt:
        share = acceleration * dt / gap
        end_x, end_y = x + (to_x - x) * share, y + (to_y - y) * share
        return (end_x, end_y), ((x + end_x) / 2 * dt, (y + end_y) / 2 * dt)
    lag = gap / acceleration / 2
    return wanted, (to_x * dt - (to_x - x) * lag, to_y * dt - (to_y - y) * lag)


def respond(
    response: Response, velocity: Vec2, wanted: Vec2, acceleration: float, dt: float
) -> tuple[Vec2, Vec2]:
    """As `approach`, for a character that turns at once or that eases."""
    (x, y), (to_x, to_y) = velocity, wanted
    if response.instant_direction and (length := math.hypot(to_x, to_y)):
        share = math.hypot(x, y) / length
        x, y = to_x * share, to_y * share
    if not response.easing:
        return approach((x, y), wanted, acceleration, dt)
    if math.hypot(to_x - x, to_y - y) <= CLOSE_ENOUGH:
        return wanted, (to_x * dt, to_y * dt)
    (left, reach), dx, dy = decay(response.easing, dt), x - to_x, y - to_y
    return (to_x + dx * left, to_y + dy * left), (to_x * dt + dx * reach, to_y * dt + dy * reach)


def fall(speed: float, dt: float, settings: AirLimits, fastest: float) -> tuple[float, float]:
    """The vertical speed after a time in the air, and the rise."""
    gravity, rise = settings.gravity, 0.0
    if speed > 0:
        if speed >= gravity * dt:
            return speed - gravity * dt, (speed - gravity * dt / 2) * dt
        rise, dt, speed = speed * speed / (2 * gravity), dt - speed / gravity, 0.0
    gravity *= settings.fall_gravity_scale
    speed = max(speed, -fastest)
    end = speed - gravity * dt
    if end >= -fastest:
        return end, rise + (speed + end) / 2 * dt
    speeding_up = (speed + fastest) / gravity
    return -fastest, rise + (speed - fastest) / 2 * speeding_up - fastest * (dt - speeding_up)


def time_of_rise(
    speed: float, rise: float, dt: float, settings: AirLimits, fastest: float, falling: bool
) -> float:
    """When within a tick the height has changed by `rise`, on the way up or on the way down."""
    apex = min(dt, max(0.0, speed / settings.gravity)) if settings.gravity else dt * (speed > 0)
    early, late = (apex, dt) if falling else (0.0, apex)

    def is_early(time: float) -> bool:
        return (fall(speed, time, settings, fastest)[1] > rise) == falling

    return bisect(is_early, early, late, 32)[1]


@functools.lru_cache(maxsize=16)
def decay(rate: float, dt: float) -> tuple[float, float]:
    """The share of an impulse that is left after a time, and its distance per unit of speed."""
    # Unlike `math.exp`, this rounds alike on every system.
    context = decimal.Context(prec=50)
    left = context.exp(decimal.Decimal(-rate * dt))
    return float(left), float(context.subtract(1, left)) / rate if rate * dt > 1e-30 else dt


def jump_height(settings: AirLimits) -> float:
    return settings.jump_speed**2 / (2 * settings.gravity) if settings.gravity else math.inf


def time_to_fall(speed: float, rise: float, settings: AirLimits) -> float | None:
    """How long until a body in the air comes down through a height. None if it never does."""
    down, fastest = settings.gravity * settings.fall_gravity_scale, settings.terminal_speed
    if not (down and fastest):
        return None
    time, falling = max(speed, 0.0) / settings.gravity, min(max(-speed, 0.0), fastest)
    drop = max(speed, 0.0) * time / 2 - rise
    if drop < 0:
        return None
    speeding_up = (fastest * fastest - falling * falling) / (2 * down)
    if drop <= speeding_up:
        return time + (math.sqrt(falling * falling + 2 * down * drop) - falling) / down
    return time + (fastest - falling) / down + (drop - speeding_up) / fastest


def jump_time(settings: AirLimits) -> float:
    """From take-off to landing at the same height."""
    time = time_to_fall(settings.jump_speed, 0.0, settings)
    return math.inf if time is None else time


def gravity_for(height: float, seconds: float, settings: AirLimits) -> float | None:
    """That with which a jump of a height lasts a time. None if the terminal speed forbids it."""
    scale, fastest = settings.fall_gravity_scale, settings.terminal_speed
    if not (scale and seconds * fastest > height):
        return None
    rise = seconds / (1 + 1 / math.sqrt(scale))
    if 2 * height * math.sqrt(scale) / rise > fastest:  # The fall gets to the limit.
        square, left = fastest / (4 * height * scale), seconds - height / fastest
        rise = (math.sqrt(1 + 4 * square * left) - 1) / (2 * square)
    return 2 * height / rise**2
