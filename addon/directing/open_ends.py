"""The ends of a take that are only where the recording was cut, in the middle of a run.

Nobody chose such a place. So when the beat beside it moves, and the run between them is too short
to come back gently, the end goes along with that beat.
"""

import math

import numpy as np

from ..core.vectors import STILL, Floats, Vec3
from .anchors import shifted, standing_place
from .beats import is_running
from .edits import moved_start
from .legs import Leg
from .plans import LOOSE, Plan
from .timing import EASE_MARGIN

GENTLE_SWERVE = 35.0
"""In degrees. A run that leaves its direction by more than this, and comes back, has a kink."""


def has_room(plan: Plan, leg: Leg, distance: float) -> bool:
    """Whether its run can gently take up an offset. Its sideways speed peaks at twice the mean."""
    seconds = len(leg.run) / plan.source.trace.tick_rate
    steered = leg.length * math.tan(math.radians(GENTLE_SWERVE)) / 2
    return distance <= min(steered, plan.settings.least_acceleration * seconds**2 / 4 / EASE_MARGIN)


def carry_open_ends(plan: Plan) -> None:
    """For a plan whose goals and start are set."""
    source, last = plan.source, len(plan.legs) - 1
    if source.has_open_start and (offset := _carried(plan, 0, -1, 0)):
        plan.start = moved_start(source.trace, offset)
        plan.change(0)
        plan.followers.append(source.beats[0])
    goal = plan.goals[last]
    if not (goal.is_pinned or goal.is_asked) and (offset := _carried(plan, last, last, last - 1)):
        plan.change(last, place=shifted(goal.place, offset), weight=LOOSE)
        plan.followers.append(plan.legs[last].beat)


def _carried(plan: Plan, index: int, end: int, beside: int) -> Vec3 | None:
    """How far an end goes along, if it does. `index` is of the leg between it and the beat beside.

    The two beats are given by the legs that end on them, and the start is -1.
    """
    source, leg = plan.source, plan.legs[index]
    beat = plan.legs[end].beat if end >= 0 else source.beats[0]
    state = source.trace.states[beat.tick]
    if not leg.run or leg.is_flight or not is_running(state) or state.input_velocity == STILL:
        return None
    offset = _displacement(plan, beside)
    if _displacement(plan, end).any() or has_room(plan, leg, math.hypot(*offset[:2])):
        return None
    level, settings = source.world.at(beat.frame), plan.settings
    # The whole run must have ground where it goes. The end is last, so the lift is its own.
    for tick in sorted(range(leg.run.start, leg.run.stop + 1), key=lambda n: -abs(n - beat.tick)):
        x, y, z = (source.anchors.of(tick)(beat.frame) + offset).tolist()
        if not (ground := standing_place(level, settings, (x, y, z), settings.radius)):
            return None
        lift = ground[0][2] - z
    x, y, z = offset.tolist()
    return x, y, z + lift


def _displacement(plan: Plan, index: int) -> Floats:
    """Of a beat, from its own place in today's level."""
    if index < 0:
        beat, place = plan.source.beats[0], plan.start.position
        if plan.start == plan.source.trace.start:
            return np.zeros(3)
    else:
        beat = plan.legs[index].beat
        place = plan.goals[index].place(beat.frame)
    offset: Floats = np.subtract(place, plan.source.anchors.of(beat.tick)(beat.frame))
    return offset * (math.hypot(*offset) > 1e-3)
