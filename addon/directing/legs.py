"""A take cut into legs: the inputs that lead from each beat to the next."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.vectors import STILL, Floats
from ..simulation.commands import NO_BUTTONS, Buttons, Command, tapped_buttons
from ..simulation.trace import Trace
from .beats import Beat, beat_on, blocked_among, is_at_rest, is_holding, is_running, stretches_of

LONGEST_RUN = 4.0
"""In seconds. A longer run gets waypoints, so that an edit at one end leaves the other alone."""


@dataclass(frozen=True)
class Leg:
    """Its parts are ranges of the old commands. All but the run are played much as they were."""

    beat: Beat
    """Where it ends."""
    head: range
    wait: range
    """Part of the head, and empty if it has no time to spare. Time can be added there."""
    run: range
    """On the ground with an input, where the character can be steered along any path."""
    tail: range
    """Braking, or a flight, up to the beat."""
    press: Buttons | None
    """For a beat that acts as its tick begins: the buttons that cause it, if any."""
    path: Floats
    """Of the run, in plan, less what a platform carried it."""
    velocities: Floats
    is_flight: bool
    """Some of its tail is in the air."""

    @property
    def first(self) -> int:
        return self.head.start

    @property
    def end(self) -> int:
        return self.tail.stop + (self.press is not None)

    @property
    def length(self) -> float:
        """Of the run."""
        return float(np.hypot(*np.diff(self.path, axis=0).T).sum())


def legs_of(trace: Trace, beats: list[Beat]) -> list[Leg]:
    legs: list[Leg] = []
    for beat in beats[1:]:
        legs.append(_leg(trace, legs[-1].end if legs else 0, beat))
    return legs


def split(trace: Trace, leg: Leg, frame_rate: float) -> list[Leg]:
    """With waypoints, if its run is long."""
    count = math.ceil(len(leg.run) / (LONGEST_RUN * trace.tick_rate))
    legs = [leg]
    for part in range(1, count):
        legs[-1:] = cut(trace, legs[-1], leg.run[len(leg.run) * part // count], frame_rate)
    return legs


def cut(trace: Trace, leg: Leg, tick: int, frame_rate: float) -> list[Leg]:
    """In two, by a waypoint on the ground."""
    return [_leg(trace, leg.first, beat_on(trace, tick, frame_rate)), _leg(trace, tick, leg.beat)]


def joined(trace: Trace, earlier: Leg, later: Leg) -> Leg:
    """Without the waypoint between them."""
    return _leg(trace, earlier.first, later.beat)


def waiting_near(trace: Trace, leg: Leg, tick: int) -> Leg:
    """With the one of its waits that is nearest to a tick, in place of the longest."""
    return _leg(trace, leg.first, leg.beat, tick)


def gap(ticks: range, tick: int) -> int:
    return max(ticks.start - tick, tick - ticks.stop, 0)


def path_along(trace: Trace, run: range) -> Floats:
    """In plan, less what a platform carried it."""
    along = trace.states[run.start : run.stop + 1]
    carried = np.cumsum([state.base_velocity[:2] for state in along], axis=0) / trace.tick_rate
    return np.asarray([state.position[:2] for state in along] - (carried - carried[0]))


def _leg(trace: Trace, first: int, beat: Beat, near: int | None = None) -> Leg:
    states, commands = trace.states, trace.commands
    is_pressed = beat.event is not None and beat.event.tick > max(beat.tick, first)
    last = max(first, beat.tick)
    ticks = range(first, last - (beat.event is not None and not is_pressed))
    blocked = blocked_among(trace, range(first, last))
    run = _run(trace, ticks, blocked)

    def held_in_waiting(tick: int) -> Command | None:
        """A wait is one command over and over, so that changing its length loses nothing."""
        is_held = is_at_rest(states[tick]) or is_holding(states[tick])
        command = commands[tick]
        is_waiting = tick in blocked or (is_held and command.wish_direction == STILL)
        return command if is_waiting and not command.calls else None

    before = range(first, run.start if run else ticks.stop)
    wait = max(
        stretches_of(before, held_in_waiting),
        key=lambda each: (
            0 if near is None else -gap(each, near),
            not commands[each.start].buttons,
            len(each),
        ),
        default=range(first, first),
    )
    if not run:
        run = range(wait.stop, wait.stop)
    return Leg(
        beat,
        range(first, run.start),
        wait,
        run,
        range(run.stop, last),
        _press(trace, last) if is_pressed else None,
        path_along(trace, run),
        np.array([state.input_velocity for state in states[run.start : run.stop + 1]]),
        any(not (state.grounded or state.ledge) for state in states[run.stop : last + 1]),
    )


def _run(trace: Trace, ticks: range, blocked: set[int]) -> range:
    """The last stretch on the ground, from the first push to the last before any braking."""
    states = trace.states
    stretches = stretches_of(ticks, lambda n: is_running(states[n]) and is_running(states[n + 1]))
    for stretch in reversed(list(stretches)):
        free = (n for n in stretch if n not in blocked)
        if pushed := [n for n in free if trace.commands[n].wish_direction != STILL]:
            brakes = is_at_rest(states[stretch.stop])
            return range(pushed[0], pushed[-1] + 1 if brakes else stretch.stop)
    return range(0)


def _press(trace: Trace, tick: int) -> Buttons:
    """It may have come a little early, and been buffered or kept until a cooldown was over."""
    kept = max(trace.settings.jump_buffer, trace.settings.jump_cooldown)
    earliest = tick - math.ceil(kept * trace.tick_rate) - 1
    for each in range(tick, max(earliest, 0) - 1, -1) if not trace.commands[tick].calls else ():
        if fresh := (trace.commands[each].buttons - trace.states[each].buttons) & tapped_buttons():
            return fresh
    return NO_BUTTONS
