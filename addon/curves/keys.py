"""The keys of one channel, as arrays."""

import enum
from dataclasses import dataclass

import numpy as np

from ..core.vectors import Floats, Integers


class Interpolation(enum.IntEnum):
    """Numbered as Blender's keyframes are."""

    CONSTANT = 0
    LINEAR = 1
    BEZIER = 2


@dataclass(frozen=True)
class Keys:
    frames: Floats
    values: Floats
    interpolation: Integers
    """Of the span that starts at each key."""
    slopes: Floats | None = None
    """Two columns, into and out of each key, in value for each frame."""

    def at(self, frames: Floats) -> Floats:
        """The curve's values, as Blender works them out for handles a third of a span long."""
        if len(self.frames) == 1:
            return np.full(len(frames), self.values[0])
        frames = np.clip(frames, self.frames[0], self.frames[-1])
        span = np.minimum(np.searchsorted(self.frames, frames, "right"), len(self.frames) - 1) - 1
        length = self.frames[span + 1] - self.frames[span]
        share = (frames - self.frames[span]) / length
        start = self.values[span]
        end = self.values[span + 1]
        values = start + (end - start) * share
        if self.slopes is not None:
            values = hermite(
                share, start, end, self.slopes[span, 1] * length, self.slopes[span + 1, 0] * length
            )
        return np.where(
            (self.interpolation[span] == Interpolation.CONSTANT) & (share < 1), start, values
        )


def hermite(share: Floats, start: Floats, end: Floats, leaving: Floats, arriving: Floats) -> Floats:
    """The cubic from one value to another, with its slopes given for the whole span."""
    rise = end - start
    square, cube = 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise
    return np.asarray(start + share * (leaving + share * (square + share * cube)))


def interpolations(frames: Floats, cuts: Floats, usual: Interpolation) -> Integers:
    """The usual one, except across the frames where the motion is cut."""
    interpolation = np.full(len(frames), usual)
    interpolation[np.maximum(np.searchsorted(frames, cuts - 1e-5) - 1, 0)] = Interpolation.CONSTANT
    return interpolation


def on_change(frames: Floats, values: Floats) -> Keys:
    changes = np.flatnonzero(np.diff(values, prepend=np.nan))
    return Keys(frames[changes], values[changes], np.full(len(changes), Interpolation.CONSTANT))
