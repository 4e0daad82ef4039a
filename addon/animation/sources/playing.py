"""What a move is told when it is asked for a pose or for its contacts."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ..path import MotionSample
from ..signals import slopes_of

MOVING, MOVING_TIME = 0.34, 0.3
"""The most that a limb takes from one hold to the next: of a pace, and in seconds."""


class Playing(NamedTuple):
    """One frame of a clip."""

    sample: MotionSample
    time: float
    """Since it began. It is negative while the body gets ready."""
    lead: int
    """1 if the left foot leads, and -1 if the right does."""
    duration: float
    early: float
    late: float
    """By how long it starts before the capsule does, and ends after."""
    first: MotionSample
    last: MotionSample
    """The first and last frames on which the capsule makes the move."""


def holds_along(
    moments: Sequence[Playing], paces: Floats, is_late: bool
) -> Iterator[tuple[Sequence[Playing], Playing]]:
    """For a limb that moves once in each pace: the frames of each hold, and the one that it is
    centred on. `paces` counts them on each frame. A late limb moves half a pace after the others.
    """
    # A limb that has let go goes on to the next hold, even if the body stops.
    rates, times = slopes_of(paces), [each.time for each in moments]
    moved = np.maximum.accumulate(np.arange(len(paces)) * (np.abs(rates) > 1e-3))
    counts = np.floor(paces + 0.25 + is_late / 2 + np.sign(rates[moved]) * MOVING / 2)
    edges = [0, *(np.flatnonzero(np.diff(counts)) + 1).tolist(), len(paces)]
    longest = MOVING_TIME / (times[1] - times[0]) if len(times) > 1 else 0
    spans = np.minimum(MOVING / np.maximum(np.abs(rates[moved]), 1e-6), longest)
    starts = [edge and edge + round(spans[edge]) for edge in edges[:-1]]
    if starts[1:] and starts[-1] + 1 >= len(paces):  # No time is left for the last hold.
        del starts[-1], edges[-2]
    for start, (first, stop) in zip(starts, itertools.pairwise(edges), strict=True):
        middle = counts[first] + 0.25 - is_late / 2 if first else 0.0
        anchor = moments[first + int(np.abs(paces[first:stop] - middle).argmin())]
        yield moments[min(start, stop - 1) : stop], anchor
