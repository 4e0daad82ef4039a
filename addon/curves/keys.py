"""The keys of one channel, as arrays."""

import enum
from dataclasses import dataclass

import numpy as np

from ..collision.results import Floats, Integers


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


def on_every_frame(frames: Floats, values: Floats, cuts: Floats) -> Keys:
    """Straight lines between the values, except across the frames where the motion is cut."""
    interpolation = np.full(len(frames), Interpolation.LINEAR)
    interpolation[np.maximum(np.searchsorted(frames, cuts) - 1, 0)] = Interpolation.CONSTANT
    return Keys(frames, values, interpolation)


def stepped(frames: Floats, values: Floats) -> Keys:
    return Keys(frames, values, np.full(len(frames), Interpolation.CONSTANT))
