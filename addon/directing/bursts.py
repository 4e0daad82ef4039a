"""Find the starts, stops and turns of a take. Each is a burst of acceleration on the ground."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.errors import TraverseError
from ..core.vectors import Floats
from .beats import SHORTEST_STOP, START, STILL_SPEED, STOP, is_running, stretches_of
from .legs import gap
from .plans import Source
from .run_path import SLOW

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
    ground: range
    """The ticks round it that are on the ground, with no move among them."""


def nearest_burst(source: Source, tick: int) -> Burst:
    found = min(_bursts(source), key=lambda each: gap(each.ticks, tick), default=None)
    if found is None:
        raise TraverseError("the take has no start, stop or turn on the ground")
    return found


def _bursts(source: Source) -> Iterator[Burst]:
    states = source.trace.states
    velocities = np.array([state.input_velocity for state in states])
    moves = [beat.tick for beat in source.beats if beat.event]
    # Each stretch between two moves has a number of its own.
    numbers = (np.searchsorted(moves, np.arange(len(states)), "right") + 1).tolist()
    pause = math.ceil(SHORTEST_STOP * source.trace.tick_rate)
    for ground in stretches_of(
        range(len(states) - 1),
        lambda n: is_running(states[n]) and is_running(states[n + 1]) and numbers[n],
    ):
        changes = np.diff(velocities[ground.start : ground.stop + 1], axis=0)
        for first, stop in _peaks(changes, pause):
            ticks = ground[first:stop]
            if kind := _kind(velocities[ticks.start], velocities[ticks.stop]):
                yield Burst(kind, ticks, ground)


def _peaks(changes: Floats, pause: int) -> Iterator[tuple[int, int]]:
    """Ranges of [ticks, 2] changes of velocity, each grown from the largest that is left.

    One goes on over a pause of fewer ticks, since a mouse is not read on every tick.
    """
    sizes = np.hypot(*changes.T)
    is_left, rows = [True] * len(sizes), np.column_stack([changes, sizes]).tolist()
    for peak in np.argsort(-sizes, kind="stable").tolist():
        (x, y, size), ends = rows[peak], []
        if not (is_left[peak] and size):
            continue
        for step in (-1, 1):
            end, tick = peak, peak + step
            while 0 <= tick < len(rows) and is_left[tick] and abs(tick - end) <= pause:
                u, v, own = rows[tick]
                if own >= FADED * size and x * u + y * v >= SAME_DIRECTION * size * own:
                    end = tick
                tick += step
            ends.append(end)
        first, stop = ends[0], ends[1] + 1
        is_left[first:stop] = [False] * (stop - first)
        yield first, stop


def _kind(before: Floats, after: Floats) -> str:
    """Empty for a change of pace, or for a waver."""
    speeds = math.hypot(*before), math.hypot(*after)
    if min(speeds) < STILL_SPEED:
        return "" if max(speeds) < SLOW / 2 else START if speeds[0] < speeds[1] else STOP
    return TURN if (before * after).sum() < STRAIGHT * speeds[0] * speeds[1] else ""
