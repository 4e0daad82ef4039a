"""Walks that the raster is not sure of: to the next column, and off an edge."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.vectors import SIDES, Floats, Vec3, along, between
from ..kinematics import ballistics
from ..kinematics.ground import Footing, walk
from ..simulation.settings import Settings
from .flights import lip_of
from .gaps import Gap, Reach, run_up_for, walk_back
from .memo import Rectangle, around
from .moves import Moves
from .rollout import Attempt, Held, Phase, arrived, grounded, towards
from .surfaces import CELL, Column, Surfaces
from .topology import BLOCK

STRIDE_TICKS = 4
"""What a walk to the next column costs."""
LEAST_SECONDS = 0.8
"""Of a walk near something that moves, which may come to it."""


class Step(NamedTuple):
    end: Footing
    is_low: bool
    """It had to crouch on the way."""
    crouched: bool
    """And it cannot stand up there."""


def step_to(surfaces: Surfaces, footing: Footing, crouched: bool, column: Column) -> Step | None:
    """Proved by the controller's own ground move."""

    def make() -> tuple[Step | None, Rectangle]:
        return _step(surfaces, footing, crouched, column), around([feet], 4 * surfaces.cell)

    feet = footing.position
    return surfaces.memo.get((surfaces.body, feet, crouched, column), surfaces.meter, make)


def _step(surfaces: Surfaces, footing: Footing, crouched: bool, column: Column) -> Step | None:
    settings = surfaces.settings
    x, y, z = footing.position
    to_x, to_y = surfaces.middle_of(column)
    standing, lowest = surfaces.capsule.resized(settings.height), surfaces.capsule
    can_crawl = lowest.height < standing.height and settings.crouch_speed > 0
    for capsule in [standing] * (not crouched) + [lowest] * can_crawl:
        surfaces.meter.ticks += STRIDE_TICKS
        placed = walk(capsule, footing, to_x - x, to_y - y, settings.snap_distance)
        feet, is_low = placed.position, capsule is not standing
        if placed.support is None:
            break
        if surfaces.column_of(*feet[:2]) == column and not surfaces.hazards.bar(
            feet, capsule.height
        ):
            is_cramped = is_low and (
                standing.obstacle(feet) is not None or surfaces.hazards.bar(feet, standing.height)
            )
            return Step(Footing.on(feet, placed.support), is_low, is_cramped)
        if any(each.point[2] <= z + lowest.height - settings.radius for each in placed.blockers):
            break  # A crouch is no use against that.
    return None


def reach(settings: Settings, _moves: Moves) -> Reach:
    """To the next patch, and further by the speed that it leaves an edge with."""

    def range_to(rises: Floats) -> Floats:
        drops = np.maximum(lip_of(settings) - rises, 0)
        falls = np.sqrt(2 * drops / max(settings.gravity * settings.fall_gravity_scale, 1e-3))
        return np.asarray(
            BLOCK * CELL * settings.radius + settings.top_speed * np.minimum(falls, 3)
        )

    return Reach(settings, settings.step_height + lip_of(settings), range_to)


def attempts(gap: Gap, held: Held = ()) -> Iterator[Attempt]:
    """Walk to the target, and come down on it if that leads off an edge."""
    site, settings = gap.site, gap.site.settings
    seconds = ballistics.time_to_fall(0.0, gap.rise - lip_of(settings), settings) or 0.0
    flight = settings.top_speed * seconds + (2 + 2 * CELL) * settings.radius
    is_drop = gap.rise < -settings.snap_distance
    if not gap.is_seen(0.0) or not (gap.away < flight or site.is_timed or gap.has_ground()):
        return
    speed, start = settings.top_speed, site.start
    aim = gap.further(min(gap.depth / 2, settings.radius))
    if is_drop and seconds:
        speed = min(max(gap.away / seconds, settings.walk_speed / 4), speed)
        aim = aim._replace(point=along(aim.point, _to_middle(gap)[:2], 1))
    if is_drop and speed > settings.walk_speed:
        start = walk_back(site.steering, gap.direction, run_up_for(settings, speed))
    held = (*held, *["sprint"] * (speed > settings.walk_speed and is_drop))
    slowest = min(speed, settings.gait_speed(held, "crouch" in held)) or 1.0
    longest = seconds + 2 * (gap.away + run_up_for(settings, slowest)) / slowest
    until = None if site.is_timed else arrived(aim)
    phase = Phase(towards(aim, gap.direction, speed), held, until, max(longest, LEAST_SECONDS))
    yield Attempt(start, (phase,), lowest=gap.lowest())
    if is_drop:  # Steering down a shaft would catch its rim.
        yield Attempt(start, (phase._replace(until=grounded(False)), Phase(until=grounded())))


def _to_middle(gap: Gap) -> Vec3:
    """From the target to the middle of a narrow shaft, whose rim would otherwise hold the feet."""
    (x, y, z), reach = gap.target, 2 * gap.site.settings.radius
    eye = x, y, z + reach
    ends = [along(eye, side[:2], reach) for side in SIDES]
    points = [hit.point if (hit := gap.site.ray(eye, end)) else end for end in ends]
    return between(
        eye, ((points[0][0] + points[1][0]) / 2, (points[2][1] + points[3][1]) / 2, eye[2])
    )
