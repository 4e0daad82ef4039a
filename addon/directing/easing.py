"""The note that makes a start, a stop or a turn gentler.

Each of those is a burst of acceleration. Convolving the burst with a symmetric bell spreads it
out, and changes neither the velocity nor the position that it leads to. So the new run leaves the
old one before the burst, and is back on it as long after.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.errors import TraverseError, sentence
from ..core.vectors import Floats, Integers
from ..simulation.trace import Trace
from .beats import END, START, STILL_SPEED, STOP, is_running, stretches_of
from .holds import check_length, checked_tick
from .inputs import Inputs
from .legs import gap, path_along
from .outcomes import frames_in_words
from .plans import Plan, Source
from .run_path import SLOW, RunPath
from .splicing import controller_at, spliced
from .timing import SHORTEST_WAIT

TURN = "turn"
FADED = 0.01
"""A burst ends where its acceleration is under this much of its peak."""
SAME_DIRECTION = 0.5
"""A cosine. It also ends where the acceleration points further than this from the peak's."""
STRAIGHT = 0.95
"""A cosine. A run whose direction changes by less than this has not turned."""


class Burst(NamedTuple):
    kind: str
    ticks: range
    before: int
    after: int
    """With `before`, the ticks beside it for which the character goes on running, or waiting."""

    @property
    def room(self) -> int:
        """The most ticks that it can spread on each side. A wait can be made longer."""
        return {START: self.after, STOP: self.before}.get(self.kind, min(self.before, self.after))


def suggested_frames(source: Source, frame: float) -> int:
    """Half a second more than it takes now, if there is room for that."""
    burst, rate = _nearest(source, frame), source.trace.tick_rate
    ticks = len(burst.ticks) + min(2 * burst.room, rate / 2)
    return max(int(ticks / rate * source.world.frame_rate), 1)


def ease(source: Source, frame: float, frames: float) -> Plan:
    """Time that a wait beside it cannot give is added, and all that follows is that much later."""
    plan, trace, burst = source.plan(), source.trace, _nearest(source, frame)
    kind, ticks, before, after = burst

    def in_frames(count: int) -> str:
        return frames_in_words(plan.frame_of(count) - plan.frame)

    name = f"the {kind} on frame {plan.frame_of(ticks.stop if kind == STOP else ticks.start):.0f}"
    refusal = f"{name} cannot take {frames_in_words(frames)}"
    # This many more ticks on each side.
    half = round((frames / source.world.frame_rate * trace.tick_rate - len(ticks)) / 2)
    if not burst.room:
        raise TraverseError(f"{name} cannot be eased: another beat leaves no run to spread it over")
    if half > burst.room:
        most = in_frames(len(ticks) + 2 * burst.room)
        raise TraverseError(f"{refusal}: the run has room for only {most}")
    if half < 1:
        raise TraverseError(f"{refusal}: it takes {in_frames(len(ticks))}, and can only be slowed")
    check_length(plan, half)

    # The old tick for each new one. A wait that is too short repeats its last.
    olds = np.arange(ticks.start - half, ticks.stop + half + 1)
    olds = np.clip(olds, ticks.start - before, ticks.stop + after)
    part = range(int(olds[0]), int(olds[-1]))
    controller = controller_at(source, part.start)
    inputs = Inputs(trace, controller)
    inputs.sent = part.start
    for command in inputs.run(part, _eased_path(trace, ticks, olds)):
        controller.tick(command)
    note = f"{sentence(name)} takes {frames_in_words(frames)}"
    return spliced(source, part, controller.trace, refusal, note)


def _nearest(source: Source, frame: float) -> Burst:
    tick, velocities = checked_tick(source.plan(), frame), _velocities(source.trace)
    found = min(_bursts(source, velocities), key=lambda each: gap(each[1], tick), default=None)
    if found is None:
        raise TraverseError("the take has no start, stop or turn on the ground")
    kind, ticks, free = found
    before, after = velocities[free.start : ticks.start + 1], velocities[ticks.stop : free.stop + 1]
    return Burst(kind, ticks, _room(source.trace, before[::-1]), _room(source.trace, after))


def _velocities(trace: Trace) -> Floats:
    return np.array([state.input_velocity for state in trace.states])


def _bursts(source: Source, velocities: Floats) -> Iterator[tuple[str, range, range]]:
    """Each one's kind and ticks, and the ticks round it with no move and no crouch among them."""
    states = source.trace.states
    cuts = sorted(beat.tick for beat in source.beats if beat.type not in (START, STOP, END))
    # Each stretch between two beats has a number of its own.
    numbers = (np.searchsorted(cuts, np.arange(len(states)), "right") + 1).tolist()
    for free in stretches_of(
        range(len(states) - 1),
        lambda n: is_running(states[n]) and is_running(states[n + 1]) and numbers[n],
    ):
        for first, stop in _peaks(np.diff(velocities[free.start : free.stop + 1], axis=0)):
            ticks = free[first:stop]
            if kind := _kind(velocities[ticks.start], velocities[ticks.stop]):
                yield kind, ticks, free


def _peaks(changes: Floats) -> Iterator[tuple[int, int]]:
    """Ranges of [ticks, 2] changes of velocity, each grown from the largest that is left."""
    sizes = np.hypot(*changes.T)
    is_left, rows = (sizes > 0).tolist(), np.column_stack([changes, sizes]).tolist()
    for peak in np.argsort(-sizes, kind="stable").tolist():
        if not is_left[peak]:
            continue
        (x, y, size), ends = rows[peak], []
        for step in (-1, 1):
            tick = peak + step
            while 0 <= tick < len(rows) and is_left[tick]:
                u, v, own = rows[tick]
                if own < FADED * size or x * u + y * v < SAME_DIRECTION * size * own:
                    break
                is_left[tick], tick = False, tick + step
            ends.append(tick)
        is_left[peak] = False
        yield ends[0] + 1, ends[1]


def _kind(before: Floats, after: Floats) -> str:
    """Empty for a change of pace, or for a waver."""
    speeds = math.hypot(*before), math.hypot(*after)
    if min(speeds) < STILL_SPEED:
        return "" if max(speeds) < SLOW / 2 else START if speeds[0] < speeds[1] else STOP
    return TURN if (before * after).sum() < STRAIGHT * speeds[0] * speeds[1] else ""


def _room(trace: Trace, velocities: Floats) -> int:
    """For how many ticks it stays at rest, or stays moving. A wait between two runs keeps a few."""
    is_still = np.hypot(*velocities.T) < STILL_SPEED
    changes = np.flatnonzero(is_still != is_still[0])
    if not changes.size:
        return len(velocities) - 1
    kept = math.ceil(SHORTEST_WAIT * trace.tick_rate) if is_still[0] else 0
    return max(int(changes[0]) - 1 - kept, 0)


def _eased_path(trace: Trace, burst: range, olds: Integers) -> RunPath:
    half, phases = (len(olds) - 1 - len(burst)) // 2, olds - olds[0]
    points = path_along(trace, range(int(olds[0]), int(olds[-1])))[phases]
    velocities, inside = _velocities(trace)[olds], slice(half, -half)
    changes = _spread(np.diff(velocities[inside], axis=0), half)
    drifts = changes.cumsum(axis=0)
    # A change that is over within a tick covers more or less than the mean of its velocities.
    means = (velocities[inside][1:] + velocities[inside][:-1]) / 2 / trace.tick_rate
    extras = _spread(np.diff(points[inside], axis=0) - means, half).cumsum(axis=0)
    points += (drifts.cumsum(axis=0) - drifts / 2) / trace.tick_rate + extras
    # Rounding must leave no input at a stop, or the character would turn to face it.
    eased = np.round(velocities + drifts, 9)
    return RunPath(phases * 1.0, points, eased, changes[1:], np.zeros(len(olds), bool))


def _spread(values: Floats, half: int) -> Floats:
    """What a convolution with a bell adds to [ticks, 2] values, and to `half` ticks on each side.

    A row of zeros comes first, so that a running sum has a row for each state.
    """
    bell = (half + 1) ** 2 - np.arange(-half, half + 1) ** 2
    added = np.zeros((len(values) + len(bell), 2))
    for tick, value in enumerate(values, 1):
        added[tick : tick + len(bell)] += np.outer(bell / bell.sum(), value)
        added[tick + half] -= value
    return added
