"""A camera that follows a trace. It knows the whole run, so it can move early and gently."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..collision.world import World
from ..core.vectors import Floats, heading_of, turn_between
from ..curves.easing import smoothed
from ..simulation.trace import Trace
from . import views
from .sight import BoomClearance, clearest_angles

LENS = 25.0
"""On a 36 mm sensor, this sees what the viewport does with its default lens."""
SENSOR, WIDEST_LENS = 36.0, 8.0
TRAVEL_TIME = 0.5
"""Seconds to each side over which the way of travel is judged."""
FASTEST_TURN = 40.0
"""In degrees a second."""
REVERSED = 125.0
"""In degrees. A character that comes back at more than this is backed away from, not circled."""
LOOK_AHEAD = 0.6
"""Seconds to each side over which it comes closer, or widens its lens."""
DRIFT = 0.25
"""Of half the picture's height: how far damping may leave the body from the middle."""
UNDER_WAY = 0.3
"""Of the walking speed. The first run that is faster gives the first yaw."""
CLOSE_UP = 0.8
"""In heights: how far from the middle of the picture the body may reach at the chosen distance."""
FILL = 0.9
"""Of the picture, that the body may take up."""


class Framing(NamedTuple):
    lens: float = LENS
    distance: float = 0.0
    """In metres. At 0, it suits the character and the lens."""
    side: float = 0.0
    """Degrees round the character from behind. 90 is on its right."""
    damping: float = 0.4
    """Seconds over which the character's motion is smoothed."""


def usual_distance(height: float, is_side_on: bool, lens: float) -> float:
    return (views.SIDE_DISTANCE if is_side_on else views.BOOM_LENGTH) * height * lens / LENS


def follow_poses(trace: Trace, world: World, framing: Framing, aspect: float) -> Floats:
    """For each tick: the eye, its XYZ Euler rotation, and the lens. A respawn is a cut.

    `aspect` is the picture's width over its height.
    """
    cuts = [0, *trace.respawn_ticks, len(trace.states)]
    parts = (range(*ends) for ends in itertools.pairwise(cuts))
    return np.concatenate([_shot(trace, ticks, world, framing, aspect) for ticks in parts if ticks])


def follow_views(trace: Trace, world: World) -> list[views.View]:
    """The usual one as play's views, for a take that nobody was looking at."""
    if trace.settings.lock_axis != "none":
        return [views.side_view(trace.settings, 0.0)] * len(trace.states)
    shot = []
    for tick, eye in enumerate(follow_poses(trace, world, Framing(), 16 / 9)[:, :3]):
        x, y, z = (views.pivot_at(trace, tick) - eye).tolist()
        pitch = math.degrees(math.atan2(z, math.hypot(x, y)))
        shot.append(views.View(views.Mode.FOLLOW, heading_of(x, y), pitch, math.hypot(x, y, z)))
    return shot


def _shot(trace: Trace, ticks: range, world: World, framing: Framing, aspect: float) -> Floats:
    settings, rate = trace.settings, trace.tick_rate
    is_side_on = settings.lock_axis != "none"
    distance = framing.distance or usual_distance(settings.height, is_side_on, framing.lens)
    feet = np.array([trace.states[tick].position for tick in ticks])
    tops = feet + np.outer([trace.states[tick].height for tick in ticks], (0, 0, 1))
    centres, half_picture = (feet + tops) / 2, SENSOR / 2 * min(aspect, 1 / aspect)

    reach = round(framing.damping * rate)
    lags = np.column_stack([_eased(axis, reach) for axis in centres.T]) - centres
    leash = DRIFT * distance * half_picture / framing.lens
    lags *= leash / np.hypot(leash, np.linalg.norm(lags, axis=1, keepdims=True))
    if is_side_on:
        _, yaw, pitch, _ = views.side_view(settings, 0.0)
        eyes = centres + lags + distance * views.backwards(yaw + framing.side, pitch)
    else:
        sight = BoomClearance(trace, ticks, world)
        yaws = _yaws(trace, ticks, framing.damping) + framing.side
        yaws, pitches = clearest_angles(sight, yaws, distance)
        booms = centres + lags + distance * views.backwards(yaws, pitches) - sight.heads
        lengths = np.linalg.norm(booms, axis=1)
        shares = _anticipated(sight.rooms(booms) / lengths, _look_ahead(trace, distance))
        shares = np.maximum(shares, sight.shortest(booms) / lengths)[:, None]
        eyes, lags = sight.heads + shares * booms, shares * lags

    # Half way between the feet and the head by angle, which matters from close by.
    aims = _unit(_unit(feet + lags - eyes) + _unit(tops + lags - eyes))
    tilts, turns = np.arccos(-aims[:, 2]), np.arctan2(-aims[:, 0], aims[:, 1])
    # A close-up that was asked for stays one. Only coming nearer than that widens the lens.
    spans = np.maximum(*(_off_axis(ends - eyes, aims) for ends in (feet, tops)))
    allowed = max(FILL * half_picture, framing.lens * CLOSE_UP * settings.height / distance)
    lenses = _anticipated(
        np.clip(allowed / spans, min(WIDEST_LENS, framing.lens), framing.lens),
        _look_ahead(trace, distance),
    )
    return np.column_stack([eyes, tilts, np.zeros(len(ticks)), turns, lenses])


def _yaws(trace: Trace, ticks: range, damping: float) -> Floats:
    """It keeps to the line of travel, whichever way along that the character goes.

    Only running counts, so the zigzag of wall jumps does not turn it.
    """
    states, rate = trace.states[ticks.start : ticks.stop], trace.tick_rate
    runs = np.array([state.input_velocity if state.grounded else (0, 0) for state in states], float)
    xs, ys = (_eased(axis, round(TRAVEL_TIME * rate)) for axis in runs.T)
    weights = np.minimum(np.hypot(xs, ys) / (trace.settings.walk_speed or 1), 1).tolist()
    ways = [heading_of(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
    yaw = next(
        (way for way, each in zip(ways, weights, strict=True) if each > UNDER_WAY),
        states[0].heading,
    )
    yaws = []
    for way, weight in zip(ways, weights, strict=True):
        off = turn_between(yaw, way)
        off = 0.0 if abs(off) > REVERSED else off
        yaw += weight * min(max(2 * off, -FASTEST_TURN), FASTEST_TURN) / rate
        yaws.append(yaw)
    return _eased(np.array(yaws), round(max(damping, TRAVEL_TIME) * rate))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _off_axis(points: Floats, aims: Floats) -> Floats:
    """The tangent of the angle of each from the line of sight."""
    ahead = np.maximum((points * aims).sum(axis=1), 1e-6)
    tangents: Floats = np.linalg.norm(np.cross(points, aims), axis=1) / ahead
    return np.maximum(tangents, 1e-6)


def _eased(values: Floats, reach: int) -> Floats:
    """It starts and ends at rest."""
    return smoothed(np.pad(values, reach, "edge"), reach)[reach : reach + len(values)]


def _look_ahead(trace: Trace, distance: float) -> int:
    """In ticks. From further off it starts sooner, so as to come in no faster."""
    usual = views.BOOM_LENGTH * trace.settings.height
    return round(LOOK_AHEAD * min(max(distance / usual, 1), 5) * trace.tick_rate)


def _anticipated(limits: Floats, reach: int) -> Floats:
    """A smooth curve that is never over its limits."""
    windows = sliding_window_view(np.pad(limits, 2 * reach, "edge"), 2 * reach + 1)
    return smoothed(windows.min(axis=1), reach)[reach:-reach]
