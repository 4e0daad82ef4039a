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
    counts = np.floor(paces + 0.25 + is_late / 2)
    edges = [0, *(np.flatnonzero(np.diff(counts)) + 1).tolist(), len(paces)]
    rates, times = np.abs(slopes_of(paces)), [each.time for each in moments]
    longest = MOVING_TIME / (times[1] - times[0]) if len(times) > 1 else 0
    gaps = {edge: min(MOVING / max(rates[edge], 1e-6), longest) / 2 for edge in edges[1:-1]}
    if gaps and edges[-2] + gaps[edges[-2]] + 1 >= len(paces):  # No time is left for the last hold.
        del gaps[edges.pop(-2)]
    for first, stop in itertools.pairwise(edges):
        middle = counts[first] + 0.25 - is_late / 2 if first else 0.0
        anchor = moments[first + int(np.abs(paces[first:stop] - middle).argmin())]
        start = min(first + int(gaps.get(first, 0)), stop - 1)
        yield moments[start : max(stop - round(gaps.get(stop, 0)), start + 1)], anchor
