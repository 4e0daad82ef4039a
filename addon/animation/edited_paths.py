"""A trace that goes along a path which the user has edited, for a body to be fitted to.

It is no run of the controller. Each moment of the path borrows the state of the moment of the take
that it is most like, so that keys may have been moved in time as well as in space.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.vectors import ORIGIN, Floats, Vec3
from ..curves.clock import Clock
from ..curves.easing import eased_headings, smoothed
from ..replay.sampler import Sampler
from ..simulation.commands import Command
from ..simulation.state import State
from ..simulation.trace import Trace

PACES = (1, 0, 2, 3)
"""The frames of the take that may go by in one of the path's."""
OFF_PACE = 0.02
"""The cost of each but the first."""
NOTICED, ON_FOOT = 0.4, 0.3
"""In m/s, the speed that tells moving from standing; and the weight of that speed over the ground,
which is often edited, against the speed up or down."""
YAW_TIME = 0.25
LEDGE_REACH = 0.25
"""In metres. A hold that is moved further than this from its ledge takes the ledge along."""


class Path(NamedTuple):
    """The root on consecutive frames."""

    first: int
    positions: Floats
    headings: Floats
    heights: Floats
    """Zero if they are not keyed."""


def along(trace: Trace, path: Path, frame_rate: float) -> tuple[Sampler, Floats]:
    """The new motion, and on each frame the degrees by which the body is turned on the root.

    It is the take's own plus what the edit adds, so where there is no edit nothing changes.
    """
    played, dt = Sampler(trace), 1 / trace.tick_rate
    frame_times = np.arange(len(path.positions)) / frame_rate
    times = np.arange(math.ceil(frame_times[-1] / dt - 1e-6) + 1) * dt
    matched = _matched(played, path, frame_rate)
    eased = np.interp(matched, played.tick_times, eased_headings(trace))
    columns = (*(path.positions - played.position(matched)).T, path.headings - eased, matched)
    *axes, turns, take_times = (np.interp(times, frame_times, column) for column in columns)
    ticks, shifts = played.ticks_at(take_times), np.column_stack(axes)
    positions = played.position(take_times) + shifts
    paces, drifts = np.gradient(take_times, dt), np.gradient(shifts, dt, axis=0)

    yaws = _yaws([trace.states[tick] for tick in ticks], paces, drifts, turns, trace.tick_rate)

    states: list[State] = []
    carries = False
    for index, tick in enumerate(ticks.tolist()):
        state = going(trace, trace.states[tick], float(paces[index]), drifts[index])
        state.position = shifted(ORIGIN, positions[index])
        state.heading += float(turns[index] + yaws[index])
        if ledge := state.ledge:
            shift = shifts[index]
            across = np.dot(shift, ledge.normal) * np.array(ledge.normal) + (0, 0, shift[2])
            if not (states and states[-1].ledge):
                carries = bool(np.linalg.norm(across) > LEDGE_REACH)
            by = shift if carries else shift - across
            state.ledge = ledge._replace(lip=shifted(ledge.lip, by), rest=shifted(ledge.rest, by))
        states.append(state)
    shown = (e._replace(tick=int(np.searchsorted(ticks, e.tick))) for e in trace.events)
    events = [event for event in shown if 0 < event.tick < len(states)]
    commands = [(trace.commands or [Command()])[max(tick - 1, 0)] for tick in ticks[1:].tolist()]
    edited = replace(trace, frame=path.first, commands=commands, states=states, events=events)
    sampler = Sampler(edited)
    sampler.headings = np.interp(times, frame_times, path.headings) + yaws
    return sampler, np.interp(frame_times, times, yaws)


def _yaws(states: list[State], paces: Floats, drifts: Floats, turns: Floats, rate: int) -> Floats:
    """To face along a path that is bent, as far as the user has not turned the root with it."""
    played = (
        np.array([complex(*state.velocity[:2]) * (not state.ledge) for state in states]) * paces
    )
    edited = played + drifts[:, 0] + 1j * drifts[:, 1]
    bends = np.degrees(np.angle(edited * played.conj())) * np.tanh(np.abs(played) / NOTICED) ** 4
    bends -= np.clip(turns, np.minimum(bends, 0), np.maximum(bends, 0))
    return smoothed(bends, max(1, round(YAW_TIME * rate)))


def shifted(point: Vec3, by: Floats) -> Vec3:
    x, y, z = np.add(point, by).tolist()
    return x, y, z


def going(trace: Trace, state: State, pace: float, drift: Floats) -> State:
    """At another pace, and with a velocity added."""
    state = state.copy()
    state.velocity = shifted(ORIGIN, np.multiply(state.velocity, pace) + drift)
    x, y = (np.multiply(state.input_velocity, pace) + drift[:2] * state.grounded).tolist()
    state.input_velocity = x, y
    if state.grounded and any(state.wish_direction):
        full = max(trace.settings.gait_speed(state.buttons, state.crouched), 1e-6)
        x, y = (np.multiply(state.wish_direction, pace) + drift[:2] / full).tolist()
        state.wish_direction = x, y
    return state


def _traits(positions: Floats, heights: Floats, frame_rate: float) -> Floats:
    """What shows of each frame, wherever it is and however fast it goes."""
    velocities = np.diff(positions, axis=0, prepend=positions[:1]) * frame_rate / NOTICED
    over_ground = ON_FOOT * np.tanh(np.hypot(*velocities[:, :2].T))
    return np.column_stack([np.tanh(velocities[:, 2]), over_ground, heights])


def _matched(sampler: Sampler, path: Path, frame_rate: float) -> Floats:
    """The take's time for each frame of the path, by dynamic time warping."""
    trace = sampler.trace
    clock = Clock(trace, frame_rate)
    times = clock.times_at(clock.frames)
    played = _traits(sampler.position(times), sampler.height(times), frame_rate)
    heights = path.heights if path.heights.any() else path.heights + trace.settings.height
    shown = _traits(path.positions, heights, frame_rate)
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
