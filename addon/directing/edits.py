"""An animator's notes, each as a plan for the solver."""

import dataclasses
import math

import numpy as np

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import Vec3
from ..kinematics.capsule import Capsule
from ..replay.rerun import start_for
from ..simulation.settings import Settings
from ..simulation.trace import Start, Trace
from .anchors import shifted, standing_place
from .beats import (
    INVOLUNTARY,
    STAND,
    START,
    WAYPOINT,
    Beat,
    is_along_a_wall,
    is_cut_off,
    is_running,
)
from .holds import check_length, make_room
from .legs import Leg, joined
from .outcomes import unplayed
from .plans import LOOSE, Plan, Source

TOGETHER = 1.0
"""In radii. Beats with no more of a run than this between them are in one place."""
ON_GROUND, LEEWAY = 0.05, 0.5
BEND_ROOM = 1.0
"""In seconds. Waypoints this near a bend give way to it."""


def direct(
    source: Source,
    beat: Beat,
    position: Vec3 | None = None,
    frame: float | None = None,
    height: float | None = None,
) -> Plan:
    """`beat` is one of the take's, or a waypoint on any tick of a run."""
    plan = source.plan()
    index = leg_ending_at(plan, beat)
    plan.keeps_pins = beat.type != START or frame is None
    if position is not None:
        _move(plan, index, beat, position, beat.frame if frame is None else frame)
    if height is not None:
        jump = index - (beat.height is None and beat.type == "land")
        if jump < 0 or plan.legs[jump].beat.height is None:
            raise TraverseError(f"{beat.name} is not a jump, so it has no height")
        plan.change(jump, rise=height)
    # Last, since making room may add a leg before it.
    if frame is not None and beat.type == START:
        plan.frame = frame
        plan.change(0)
    elif frame is not None:
        check_length(plan, plan.tick_on(frame) - beat.tick)
        plan.change(index, frame=frame)
        make_room(plan, index, plan.tick_on(frame) - beat.tick)
    return plan


def leg_ending_at(plan: Plan, beat: Beat) -> int:
    """The start has none, and gets -1."""
    if beat.type != WAYPOINT:
        return next((n for n, leg in enumerate(plan.legs) if leg.beat == beat), -1)
    trace = plan.source.trace
    for index in range(len(plan.legs) - 2, -1, -1):
        near = plan.legs[index].beat
        is_spare = near.type == WAYPOINT and not plan.goals[index].is_changed
        if is_spare and abs(near.tick - beat.tick) < BEND_ROOM * trace.tick_rate:
            plan.legs[index : index + 2] = [joined(trace, *plan.legs[index : index + 2])]
            del plan.goals[index]
    for index, leg in enumerate(plan.legs):
        if beat.tick in leg.run[1:]:
            plan.add_waypoint(index, beat.tick)
            return index
    raise TraverseError(f"it is not running on frame {beat.frame:.0f}")


def _move(plan: Plan, index: int, beat: Beat, position: Vec3, frame: float) -> None:
    source = plan.source
    if beat.type in INVOLUNTARY:
        raise TraverseError(f"{beat.name} follows from what comes before it, and cannot be moved")
    across = plan.settings.locked_index
    if across is not None and abs(position[across] - beat.position[across]) > ON_GROUND:
        axis = plan.settings.lock_axis.upper()
        raise unplayed(
            f"{beat.name} can only move along {axis}: see Lock Axis", f"only along {axis}", position
        )
    ground = _ground_at(plan, position, frame)
    if is_running(source.trace.states[beat.tick]):
        if ground is None:
            where = coordinates(position)
            message = f"{beat.name} cannot be at {where}: there is no ground to stand on there"
            raise unplayed(message, "nowhere to stand", position)
        position = ground
        if beat.type == STAND:
            _check_headroom(plan, beat, position, frame)
    elif ground and is_cut_off(source.trace, beat):
        plan.change(index, lands=True)
    x, y, z = np.subtract(position, source.anchors.of(beat.tick)(frame)).tolist()
    first = last = index
    while first >= 0 and _is_in_one_place(plan, plan.legs[first]):
        first -= 1
    while last + 1 < len(plan.legs) and _is_in_one_place(plan, plan.legs[last + 1]):
        last += 1
    for each in range(first, last + 1):
        if each == -1:
            plan.start = moved_start(source.trace, (x, y, z))
            plan.change(0)
        else:
            plan.change(each, place=shifted(plan.goals[each].place, (x, y, z)), weight=LOOSE)
        if each != index:
            plan.followers.append(plan.legs[each].beat if each >= 0 else source.beats[0])
    if index >= 0:
        plan.pin(index, position)


def _check_headroom(plan: Plan, beat: Beat, position: Vec3, frame: float) -> None:
    height = plan.source.trace.states[beat.tick].standing_height
    if roof := Capsule.of(plan.settings, plan.source.world.at(frame), height).obstacle(position):
        message = f'{beat.name} cannot be at {coordinates(position)}: "{roof}" leaves no room'
        raise unplayed(message, "no room to stand", position)


def _ground_at(plan: Plan, point: Vec3, frame: float) -> Vec3 | None:
    settings = plan.settings
    found = standing_place(plan.source.world.at(frame), settings, point, settings.radius)
    # On a slope the round foot is a little over the surface, and either may be meant.
    lift = settings.radius * (1 / math.cos(math.radians(settings.max_slope)) - 1)
    if found and -ON_GROUND <= found[0][2] - point[2] <= ON_GROUND + lift:
        return point[0], point[1], found[0][2]
    return None


def _is_in_one_place(plan: Plan, leg: Leg) -> bool:
    """Whether the beats at its ends can only move together, as a grab and its climb do."""
    is_in_air = leg.is_flight and len(leg.tail) > 1
    is_wall_run = is_along_a_wall(plan.source.trace.states[leg.beat.tick]) and len(leg.tail) > 1
    is_apart = is_in_air or is_wall_run or leg.beat.type in (WAYPOINT, *INVOLUNTARY)
    return not is_apart and leg.length <= TOGETHER * plan.settings.radius


def moved_start(trace: Trace, offset: Vec3) -> Start:
    """One that was trimmed from the middle of a move keeps its speed."""
    start, place = trace.start, trace.states[0].position
    x, y, z = np.add(place, offset).tolist()
    if start.state is None or start.state.ledge:
        return Start((x, y, z), start.heading, None, trace.states[0].crouched)
    state = dataclasses.replace(
        start.state, position=(x, y, z), ground_level=start.state.ground_level + offset[2]
    )
    return start._replace(position=(x, y, z), state=state)


def refit(
    trace: Trace, world: World, settings: Settings, pins: frozenset[int] = frozenset()
) -> Plan:
    source = Source(trace, world, False, pins)
    plan = source.plan()
    x, y, z = np.subtract(source.anchors.of(0)(trace.frame), trace.states[0].position).tolist()
    start = moved_start(trace, (x, y, z)) if math.hypot(x, y, z) > 1e-4 else trace.start
    plan.settings, plan.leeway, plan.keeps_pins = settings, LEEWAY, True
    plan.start = start_for(dataclasses.replace(trace, start=start), world, settings)
    for index, leg in enumerate(plan.legs):
        if leg.beat.type == WAYPOINT or _is_in_one_place(plan, leg):
            plan.goals[index] = plan.goals[index]._replace(weight=LOOSE)
    return plan
