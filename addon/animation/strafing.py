"""Which way the legs point while a command says which way the character faces.

This is orientation warping. At speed the legs turn towards the travel, or away from it if the body
backs up, so that a gait for going straight still serves. When slow they stay as the body faces, and
step sideways. `posture.face` then twists the torso back.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..core.vectors import Floats
from ..curves.sampled_fit import Marks
from ..simulation.state import CROUCHING, JUMPING, STANDING, WALKING, State
from ..simulation.trace import Trace
from .signals import latched, smoothstep, wrapped

WIDEST = 75.0
"""In degrees, between the legs and the chest."""
BACKING = 100.0, 120.0
"""In degrees between the facing and the travel. Between these it goes on as it was."""
SIDE_STEP, CROSS_STEP = 0.6, 1.4
"""In leg lengths a second: up to which the legs do not turn, and from which they turn fully."""


def faced_on(trace: Trace, ticks: Sequence[int]) -> Marks:
    """Only on foot or in plain flight, since any other move turns the body as it needs."""
    commands, marks = trace.commands, np.zeros(len(ticks), bool)
    for frame, tick in enumerate(ticks if commands else ()):
        if any(commands[min(max(tick - 1, 0), len(commands) - 1)].face):
            marks[frame] = trace.states[tick].activity in (STANDING, WALKING, CROUCHING, JUMPING)
    return marks


def leg_yaws(trace: Trace, ticks: Sequence[int], leg: float) -> Floats:
    """In degrees to the left of the capsule's heading, before they are smoothed."""
    first = ticks[0]
    # Any window of a take must agree on whether it is backing up.
    while first and BACKING[0] < abs(_travel(trace.states[first])[0]) < BACKING[1]:
        first -= 1
    angles, speeds = np.array([_travel(state) for state in trace.states[first : ticks[-1] + 1]]).T
    sizes = np.abs(angles)
    is_backing = latched(sizes > np.mean(BACKING), (sizes <= BACKING[0]) | (sizes >= BACKING[1]))
    angles = np.clip(wrapped(angles + 180 * is_backing), -WIDEST, WIDEST)
    angles *= smoothstep((speeds / leg - SIDE_STEP) / (CROSS_STEP - SIDE_STEP))
    return np.asarray(angles[np.subtract(ticks, first)])


def _travel(state: State) -> tuple[float, float]:
    """Over what it stands on: in degrees to the left of its heading, and in m/s."""
    x, y = (state.velocity[axis] - state.base_velocity[axis] for axis in (0, 1))
    angle, speed = math.degrees(math.atan2(x, -y)) - state.heading, math.hypot(x, y)
    return ((angle + 180) % 360 - 180) * (speed > 1e-3), speed
