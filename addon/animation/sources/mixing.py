"""Choose the gaits that suit the effort on each frame, and blend them with their phases in step."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from ...core.vectors import Floats
from ..pose_arrays import blended
from ..signals import averaged, smoothstep
from .cycles import Cycle
from .library import Library
from .segments import Segment

OWN_RANGE = (0.6, 1.4)
"""In a cycle's own speed: where it plays alone, unless the next is that near."""
NARROWEST = 1.08
"""Two cycles are blended over at least this factor of speed, each way."""
CHANGING = 0.25
"""In seconds, to each side: how long a change of gait takes, however quickly the speed changes."""


class GaitMix:
    def __init__(
        self, library: Library, segments: Sequence[Segment], efforts: Floats, rate: float
    ) -> None:
        """`efforts` are speeds in m/s, for the frames of some segments in a row."""
        found, first = dict[int, tuple[Cycle, Floats]](), segments[0].frames.start
        for segment in segments:
            frames = slice(segment.frames.start - first, segment.frames.stop - first)
            gaits = library.gaits(segment.type.name)
            for cycle, weights in zip(gaits, _weights(gaits, efforts[frames]), strict=True):
                if weights.any():
                    _, row = found.setdefault(id(cycle), (cycle, np.zeros(len(efforts))))
                    row[frames] = averaged(weights, CHANGING * rate)
        self._parts = list(found.values())

    def mean(self, value_of: Callable[[Cycle], Floats | float]) -> Floats:
        """On each frame. A value is one number, or has the frames as its first axis."""
        return np.asarray(sum((np.transpose(value_of(c)) * w).T for c, w in self._parts))

    def rows_at(self, phases: Floats) -> Floats:
        rows, total = np.tile(self._parts[0][0].rows[0], (len(phases), 1, 1)), 0 * phases
        for cycle, weights in self._parts:
            used, total = weights > 0, total + weights
            own = cycle.rows_at(phases[used])
            rows[used] = blended(rows[used], own, weights[used] / total[used])
        return rows


def _weights(gaits: Sequence[Cycle], efforts: Floats) -> Floats:
    """[gaits, frames]. The gaits are in order of speed."""
    faster = [np.ones(len(efforts))]
    for slow, fast in itertools.pairwise(cycle.speed for cycle in gaits):
        middle = (slow * fast) ** 0.5
        low = min(slow * OWN_RANGE[1], middle / NARROWEST)
        high = max(fast * OWN_RANGE[0], middle * NARROWEST)
        faster.append(smoothstep((efforts - low) / (high - low)) * faster[-1])
    return np.asarray(-np.diff([*faster, np.zeros(len(efforts))], axis=0))
