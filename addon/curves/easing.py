"""Smooth what the capsule does abruptly: its steps, for a visual, and its turns, for a body."""

import itertools
import math

import numpy as np

from ..core.vectors import Floats
from ..simulation.trace import Trace

EASE_TIME = 0.15
"""Seconds to each side of a step."""
NOTICED = 1e-3
TURN_TIME = 0.14
"""Seconds to each side of the start or the end of a turn."""


def step_offsets(trace: Trace) -> Floats:
    """How far to raise the visual on each tick. Zero in the air, on slopes, and away from steps."""
    states, settings = trace.states, trace.settings
    positions = np.array([state.position for state in states])
    ridden = np.cumsum([state.base_velocity for state in states], axis=0) / trace.tick_rate
    x, y, z = (positions - ridden).T
    level = np.array([state.ground_level for state in states]) - ridden[:, 2]
    rise = np.abs(np.diff(z, prepend=z[0]))
    run = np.hypot(np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0]))
    # On a step the foot rolls round an edge, or is snapped further than any slope would take it.
    rolls = (rise > NOTICED) & (np.abs(np.diff(level, prepend=level[0])) < NOTICED / 10)
    snaps = rise > run * math.tan(math.radians(settings.max_slope)) + 10 * NOTICED

    reach = max(1, round(EASE_TIME * trace.tick_rate))
    breaks = set(trace.respawn_ticks)
    offsets, first = np.zeros(len(states)), 0
    stretches = itertools.groupby(
        range(len(states)), lambda t: states[t].grounded and t not in breaks
    )
    for is_grounded, ticks in stretches:
        part = slice(first, first := first + len(list(ticks)))
        steps = (rolls | snaps)[part]
        steps[0] = False  # That is the landing.
        if is_grounded and steps.any():
            near = smoothed(steps.astype(float), reach) > 0
            weight = np.minimum(1.0, 2 * smoothed(near.astype(float), reach))
            offsets[part] = weight * (smoothed(z[part], reach) - z[part])
    return np.where(np.abs(offsets) < NOTICED / 1000, 0.0, offsets)


def eased_headings(trace: Trace) -> Floats:
    """For each tick."""
    headings = np.array([state.heading for state in trace.states])
    cuts = trace.respawn_ticks
    reach = max(1, round(TURN_TIME * trace.tick_rate))
    return np.concatenate([smoothed(part, reach) for part in np.split(headings, cuts) if len(part)])


def smoothed(values: Floats, reach: int) -> Floats:
    """A bell-shaped average that moves neither end, nor any straight line."""
    bell = np.hanning(2 * reach + 3)[1:-1]
    padding = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, "reflect", reflect_type="odd")
    return np.apply_along_axis(np.convolve, 0, padded, bell / bell.sum(), "valid")
