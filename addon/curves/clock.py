"""A trace's times as scene frames."""

import math

import numpy as np

from ..core.checks import LAST_FRAME
from ..core.errors import TraverseError
from ..core.vectors import Floats
from ..simulation.trace import Trace
from .fit import Timing


class Clock:
    def __init__(self, trace: Trace, frame_rate: float) -> None:
        self._trace, self._rate = trace, frame_rate
        self.first = math.floor(trace.frame + 1e-6)
        self.last = max(self.first, math.ceil(self.frame_at(trace.duration) - 1e-6))
        """With `first`, the whole frames that hold the trace."""

    @property
    def frames(self) -> Floats:
        return np.arange(self.first, self.last + 1, dtype=float)

    def frame_at(self, time: float) -> float:
        return self._trace.frame + time * self._rate

    def tick_on(self, frame: float) -> float:
        """The tick at a frame, or the nearer end of the trace."""
        ticks = (frame - self._trace.frame) / self._rate * self._trace.tick_rate
        return min(max(ticks, 0.0), len(self._trace.commands))

    def times_at(self, frames: Floats) -> Floats:
        return (frames - self._trace.frame) / self._rate

    def frames_at(self, times: Floats) -> Floats:
        return self._trace.frame + times * self._rate

    def frames_of(self, *kinds: str) -> Floats:
        """The true frames of the events of some kinds."""
        trace = self._trace
        return self.frames_at(np.array([trace.time_of(e) for e in trace.events if e.type in kinds]))

    def timing(self, events: Floats, whole_frames: bool) -> Timing:
        if max(self.last, -self.first) > LAST_FRAME:
            raise TraverseError(f"the take runs past Blender's last frame, {LAST_FRAME:,}")
        ticks = self.frames_at(np.arange(len(self._trace.states)) / self._trace.tick_rate)
        return Timing(self.frames, ticks, events, self.frames_of("respawn"), whole_frames)
