"""What the user has asked of a take's body, beyond its path."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.vectors import Floats
from ..matching.choices import Choices
from .clips import Clip


class Placement(NamedTuple):
    """A clip that the user has put at a frame."""

    clip: Clip
    start: float
    """In the trace's time."""
    speed: float
    seconds: float
    loops: bool
    is_upper_body: bool


class StyleRange(NamedTuple):
    style: str
    start: float
    end: float


class Look(NamedTuple):
    """The head is on its target from start to end. It turns to it before, and back after."""

    start: float
    end: float
    target: Callable[[Floats], Floats]
    """Takes times, and gives [times, 3] points in the world."""


class Strides(NamedTuple):
    """Where the gait was in its cycle on each frame of an earlier performance."""

    phases: Floats
    """NaN where it took no steps."""
    leads: Floats
    """1 where the left foot led, and -1 where the right did. Zero on a frame that is free."""
    spots: Floats
    """[frames, 2, 3]: where each foot was planted in the world, or NaN."""

    @staticmethod
    def free(count: int) -> "Strides":
        return Strides(np.full(count, np.nan), np.zeros(count), np.full((count, 2, 3), np.nan))


class Directions(NamedTuple):
    placements: Sequence[Placement] = ()
    styles: Sequence[StyleRange] = ()
    """Where two overlap, the later one counts."""
    performance: int = 0
    """The first is the best match, and each of the others is another good one."""
    choices: Choices | None = None
    """Those that were made before. They are kept wherever they still fit."""

    looks: Sequence[Look] = ()
    """Where two overlap, the later one counts."""
    strides: Callable[[Floats], Strides] | None = None
    """Takes times. The gait keeps to these, so that a change to a take has no effect far off."""

    def styles_at(self, times: Floats) -> list[str]:
        names = np.full(len(times), "", object)
        for style, start, end in self.styles:
            names[(times > start - 1e-6) & (times < end + 1e-6)] = style
        return list(names)
