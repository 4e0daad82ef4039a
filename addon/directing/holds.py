"""Plans that add time to a take, or take it out."""

import math

import numpy as np

from ..core.errors import TraverseError
from ..routes.route import LONGEST_ROUTE
from ..simulation.trace import Trace
from .beats import STOP, is_at_rest, is_holding
from .legs import Leg, cut, gap, waiting_near
from .plans import LOOSE, Plan, Source
from .timing import EASE_MARGIN, SLOWEST_PACE

NEAR_A_HOLD, NEAR_A_RUN = 0.2, 0.1
"""In seconds. A frame this near one means that one."""
RUN_ROOM = 1.2
"""Times the ticks that braking takes: how far from either end of a run a stop is put."""
AT_SPEED, SLOWING_TIME = 0.95, 0.6
"""The share of its speed under which a run is slowing for a stop, in the seconds next to that."""


def check_length(plan: Plan, more: int) -> None:
    if len(plan.source.trace.commands) + more > LONGEST_ROUTE * plan.settings.tick_rate:
        raise TraverseError("the take would last over an hour, which is the limit")


def checked_tick(plan: Plan, frame: float) -> int:
    tick, count = plan.tick_on(frame), len(plan.source.trace.commands)
    if not 0 <= tick <= count:
        last = plan.frame_of(count)
        raise TraverseError(
            f"frame {frame:g} is not within the take, {plan.frame:.0f} to {last:.0f}"
        )
    return tick


def pause(source: Source, frame: float, frames: float | None) -> Plan:
    """With no `frames`, the whole of the wait there is taken out."""
    plan = source.plan()
    tick, ticks = checked_tick(plan, frame), plan.tick_on(plan.frame + (frames or 0))
    check_length(plan, ticks)
    index = _wait_near(plan, tick)
    if ticks > 0 and index is None:
        _add_time(plan, _run_near(plan, tick), tick, ticks)
    elif ticks > 0 and index is not None:
        plan.change(index, hold=ticks)
    elif ticks or frames is None:
        if index is None or not plan.legs[index].wait:
            raise TraverseError(
                f"it is not waiting on frame {frame:g}, so there is no hold to take out"
            )
        _take_out(plan, index, None if frames is None else -ticks, frame)
    return plan


def make_room(plan: Plan, index: int, ticks: int) -> None:
    """For a beat that is to be so much later: sooner than creep up to it, wait on the way."""
    lead = next((n for n in range(index, -1, -1) if plan.legs[n].run or plan.legs[n].wait), None)
    if lead is not None and not _can_wait(plan.source.trace, leg := plan.legs[lead]):
        is_creeping = len(leg.run) < SLOWEST_PACE * (len(leg.run) + ticks)
        if is_creeping and len(leg.run) > 2 * _braking_ticks(plan, leg):
            _add_time(plan, lead, leg.run[len(leg.run) // 2], ticks)


def _can_wait(trace: Trace, leg: Leg) -> bool:
    state = trace.states[leg.first]
    is_hanging = is_holding(state) and leg.end > leg.first
    return bool(leg.wait) or is_at_rest(state) or is_hanging


def _wait_near(plan: Plan, tick: int) -> int | None:
    trace, near = plan.source.trace, NEAR_A_HOLD * plan.source.trace.tick_rate
    legs = {
        index: waiting_near(trace, leg, tick)
        for index, leg in enumerate(plan.legs)
        if _can_wait(trace, leg) and gap(range(leg.first, leg.end), tick) <= near
    }
    index = min(legs, key=lambda n: (gap(legs[n].wait, tick), not legs[n].wait), default=None)
    if index is None or gap(legs[index].wait, tick) > near:
        return None
    plan.legs[index] = legs[index]
    return index


def _run_near(plan: Plan, tick: int) -> int:
    runs = {index: leg.run for index, leg in enumerate(plan.legs) if len(leg.run) > 1}
    index = min(runs, key=lambda each: gap(runs[each], tick), default=None)
    if index is not None and gap(runs[index], tick) <= NEAR_A_RUN * plan.source.trace.tick_rate:
        return index
    message = f"it cannot stop on frame {plan.frame_of(tick):.0f}, in the middle of a move"
    if index is not None:
        nearest = plan.frame_of(min(max(tick, runs[index].start), runs[index].stop))
        message += f"; the nearest frame on which it can is {nearest:.0f}"
    raise TraverseError(message)


def _braking_ticks(plan: Plan, leg: Leg) -> float:
    speed = float(np.hypot(*leg.velocities.T).max())
    return speed / (plan.settings.least_acceleration or 1) * plan.settings.tick_rate


def _add_time(plan: Plan, index: int, tick: int, ticks: int) -> None:
    """To a run. If that is too little to stop and start again in, the run only slows down."""
    run, braking = plan.legs[index].run, _braking_ticks(plan, plan.legs[index])
    if ticks < EASE_MARGIN * braking + 2:
        plan.change(index, delay=ticks)
        return
    room = min(math.ceil(RUN_ROOM * braking), len(run) // 2)
    plan.add_waypoint(index, min(max(tick, run.start + room), run.stop - room))
    plan.change(index, stops=True)
    plan.change(index + 1, hold=ticks)


def _take_out(plan: Plan, index: int, ticks: int | None, frame: float) -> None:
    """More than the wait takes out the stop as well, if the run goes on the same way after it."""
    spare = len(plan.legs[index].wait)
    slowdown = None if ticks is not None and ticks <= spare else _slowdown(plan, index)
    most = slowdown[2] if slowdown else spare
    if ticks is not None and ticks > most + plan.tick_on(plan.frame + 1):
        waits = plan.frame_of(most) - plan.frame
        raise TraverseError(f"it waits only {waits:.1f} frames at frame {frame:g}")
    if slowdown is None:
        plan.change(index, hold=-min(ticks or spare, spare))
        return
    trace, rate = plan.source.trace, plan.source.world.frame_rate
    plan.legs[index - 1] = cut(trace, plan.legs[index - 1], slowdown[0], rate)[0]
    plan.legs[index] = cut(trace, plan.legs[index], slowdown[1], rate)[1]
    plan.goals[index - 1] = plan.source.goal(plan.legs[index - 1].beat)._replace(weight=LOOSE)
    plan.change(index, delay=-(ticks or most))


def _slowdown(plan: Plan, index: int) -> tuple[int, int, int] | None:
    """The ticks on which it slows for a stop and is back at speed, and how many that costs it."""
    trace, before, after = plan.source.trace, plan.legs[index - 1], plan.legs[index]
    has_runs = index and before.beat.type == STOP and len(before.run) > 2 and len(after.run) > 2
    if (
        not has_runs
        or len({each[1:] for each in trace.commands[after.first : after.run.start]}) > 1
    ):
        return None
    reach = round(SLOWING_TIME * trace.tick_rate)
    ends = []
    for ticks in (before.run[:0:-1][:reach], after.run[1:][:reach]):
        speeds = [math.hypot(*trace.states[tick].input_velocity) for tick in ticks]
        ends.append(
            next(n for n, s in zip(ticks, speeds, strict=True) if s >= AT_SPEED * max(speeds))
        )
    slows, regains = (trace.states[tick] for tick in ends)
    speed = (math.hypot(*slows.input_velocity) + math.hypot(*regains.input_velocity)) / 2
    if np.dot(slows.input_velocity, regains.input_velocity) <= 0:
        return None
    running = math.dist(slows.position, regains.position) / speed * trace.tick_rate
    return ends[0], ends[1], round(ends[1] - ends[0] - running)
