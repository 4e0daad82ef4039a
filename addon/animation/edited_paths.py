"""A trace that goes along a path which the user has edited, for a body to be fitted to.

It is no run of the controller. Each moment of the path borrows the state of the moment of the take
that it is most like, so that keys may have been moved in time as well as in space.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Vec3
from ..curves.easing import smoothed
from ..replay.sampler import Sampler
from ..simulation.state import State
from ..simulation.trace import Trace

PACES = (1, 0, 2, 3)
"""The frames of the take that may go by in one of the path's."""
OFF_PACE = 0.02
"""The cost of each but the first."""
NOTICED, ON_FOOT = 0.4, 0.3
"""In m/s, the speed that tells moving from standing; and the weight of that speed over the ground,
which is often edited, against the speed up or down."""
LEDGE_REACH = 0.25
"""In metres. A hold that is moved further than this from its ledge takes the ledge along."""


class Path(NamedTuple):
    """The root on consecutive frames."""

    first: int
    positions: Floats
    headings: Floats
    heights: Floats


def along(trace: Trace, path: Path, frame_rate: float) -> tuple[Trace, Floats]:
    """The new trace, and for each of its ticks the time in the take."""
    path_times = np.arange(len(path.positions)) / frame_rate
    times = np.arange(math.ceil(path_times[-1] * trace.tick_rate - 1e-6) + 1) / trace.tick_rate
    sampler, dt = Sampler(trace), 1 / trace.tick_rate
    take_times = np.interp(times, path_times, _matched(sampler, path, frame_rate))
    ticks = sampler.ticks_at(take_times)
    columns = (*path.positions.T, path.headings, path.heights)
    *axes, headings, heights = (np.interp(times, path_times, column) for column in columns)
    positions, moved = np.column_stack(axes), np.column_stack(axes) - sampler.position(take_times)
    velocities = np.diff(positions, axis=0, prepend=positions[:1]) / dt
    rows = (each.tolist() for each in (ticks, positions, velocities, headings, heights, moved))
    states: list[State] = []
    carries = False
    for tick, position, velocity, heading, height, shift in zip(*rows, strict=True):
        state = _going(trace, trace.states[tick], velocity)
        state.position, state.heading, state.height = tuple(position), heading, height
        if state.ledge:
            normal = state.ledge.normal
            across = np.dot(shift, normal) * np.array(normal) + (0, 0, shift[2])
            if not (states and states[-1].ledge):
                carries = bool(np.linalg.norm(across) > LEDGE_REACH)
            by = shift if carries else shift - across
            lip, rest = (_shifted(point, by) for point in (state.ledge.lip, state.ledge.rest))
            state.ledge = state.ledge._replace(lip=lip, rest=rest)
        states.append(state)
    shown = (e._replace(tick=int(np.searchsorted(ticks, e.tick))) for e in trace.events)
    events = [event for event in shown if 0 < event.tick < len(states)]
    commands = [trace.commands[0]] * (len(states) - 1) if trace.commands else []
    edited = replace(trace, frame=path.first, commands=commands, states=states, events=events)
    return edited, take_times


def _shifted(point: Vec3, by: Floats) -> Vec3:
    x, y, z = np.add(point, by).tolist()
    return x, y, z


def _going(trace: Trace, state: State, velocity: list[float]) -> State:
    state = state.copy()
    x, y, z = velocity
    state.velocity = x, y, z
    if state.grounded:
        x, y = x - state.base_velocity[0], y - state.base_velocity[1]
        state.input_velocity = x, y
        # With no input it is braking or still, unless it has been made to move.
        was = math.hypot(*state.wish_direction)
        full = max(trace.settings.gait_speed(state.buttons, state.crouched), math.hypot(x, y), 1e-6)
        if was and x * state.wish_direction[0] + y * state.wish_direction[1] > 0:
            state.wish_direction = x / full, y / full
    return state


def _traits(positions: Floats, heights: Floats, frame_rate: float) -> Floats:
    """What shows of each frame, wherever it is and however fast it goes."""
    velocities = np.diff(positions, axis=0, prepend=positions[:1]) * frame_rate / NOTICED
    over_ground = ON_FOOT * np.tanh(np.hypot(*velocities[:, :2].T))
    return np.column_stack([np.tanh(velocities[:, 2]), over_ground, heights])


def _matched(sampler: Sampler, path: Path, frame_rate: float) -> Floats:
    """The take's time for each frame of the path, by dynamic time warping."""
    trace = sampler.trace
    frames = np.arange(
        math.floor(trace.frame + 1e-6), trace.frame + trace.duration * frame_rate + 1 - 1e-6
    )
    times = (frames - trace.frame) / frame_rate
    played = _traits(sampler.position(times), sampler.height(times), frame_rate)
    shown = _traits(path.positions, path.heights, frame_rate)
    totals = OFF_PACE * np.arange(len(played), dtype=float)
    choices = np.zeros((len(shown), len(played)), np.int8)
    for frame, traits in enumerate(shown[1:], 1):
        options = np.full((len(PACES), len(played)), np.inf)
        for option, pace in zip(options, PACES, strict=True):
            option[pace:] = totals[: max(0, len(played) - pace)] + OFF_PACE * abs(pace - 1)
        choices[frame] = options.argmin(axis=0)
        totals = options.min(axis=0) + np.square(played - traits).sum(axis=1)
    matches = [int((totals + OFF_PACE * np.arange(len(played))[::-1]).argmin())]
    for chosen in choices[:0:-1]:
        matches.append(matches[-1] - PACES[chosen[matches[-1]]])
    return smoothed(times[matches[::-1]], 1)
