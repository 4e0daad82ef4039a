"""A user's clip as samples, and what can be measured from them."""

import statistics
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...core.vectors import Floats
from ..signals import slopes_of

FLAT_HEIGHT, CONTACT_HEIGHT = 0.008, 0.027
"""In rig heights over a toe's lowest. Speed is read within the first; it is planted within both."""
ON_FEET, LOW_TOE = 0.4, 0.08
"""In heights of the standing hips: the least of the hips, and the most of a toe that is down."""
SLOWEST_GAIT = 0.05
"""In rig heights a second."""


@dataclass
class Clip:
    name: str
    """Its action's, with that of any library."""
    seconds: float
    poses: Floats
    """Evenly spaced, with both ends."""
    toes: Floats
    """Sample, side and axis. Empty if no feet were found."""
    hips: Floats
    speed: float = 0.0
    """Of the ground under a planted foot, in m/s."""
    planted: NDArray[np.bool_] = field(default_factory=lambda: np.empty((0, 2), bool))

    def measure(self, own_speed: float, height: float) -> None:
        """Find the contacts and the speed. `own_speed` is that of the travel that was taken out."""
        count, step = len(self.poses), self.seconds / max(1, len(self.poses) - 1)
        self.planted = np.ones((count, 2), bool)
        speeds = np.full(count - 1, own_speed)
        if self.toes.size and count > 2:
            backwards = np.diff(self.toes[:, :, 1], axis=0) / step
            heights = (self.toes[:, :, 2] - self.toes[:, :, 2].min(axis=0)) / height
            self.planted = heights < CONTACT_HEIGHT
            flat = (heights[1:] + heights[:-1] < 2 * FLAT_HEIGHT) & (backwards > 0)
            usual = statistics.median_low(backwards[flat].tolist()) if flat.any() else 0.0
            if usual > SLOWEST_GAIT * height:
                # A foot that skims forwards, or is still slowing down, is not planted however low.
                flat &= np.abs(backwards - usual) < 0.5 * usual
                feet = flat.sum(axis=1)
                own = (backwards * flat).sum(axis=1) / np.maximum(feet, 1)
                speeds = np.where(feet > 0, own, backwards[flat].mean())
                self.planted &= np.concatenate([backwards, backwards[:1]]) > 0.1 * usual
        self.speed = float(speeds.mean()) if count > 1 else 0.0

    @property
    def strides(self) -> int:
        """One starts where the left foot lands after the right has had its turn."""
        left, right = self.planted[:-1].T
        alone = left[left != right]
        return max(1, np.count_nonzero(alone & ~np.roll(alone, 1)))

    @property
    def contact_share(self) -> float:
        """The share of the time for which a foot is planted."""
        return float(self.planted.mean())

    def places(self, times: Floats) -> Floats:
        """Indices of its poses, with fractions."""
        return np.asarray(np.clip(times / (self.seconds or 1), 0, 1) * (len(self.poses) - 1))

    def skates(self, places: Floats, speeds: Floats, standing: float) -> NDArray[np.bool_]:
        """Whether it is up on its feet then, and does not step at about that speed."""
        at, speeds = places.astype(int), speeds[:, None]
        backwards = slopes_of(self.toes[:, :, 1])[at] / (self._time_of(1) or 1)
        is_low = self.toes[at, :, 2] < LOW_TOE * standing
        steps = (is_low & (np.abs(backwards - speeds) < speeds / 2)).any(axis=1)
        return np.asarray((self.hips[at, 2] >= ON_FEET * standing) & is_low.any(axis=1) & ~steps)

    def _time_of(self, index: int) -> float:
        return self.seconds * index / max(1, len(self.poses) - 1)

    def flight(self) -> tuple[float, float]:
        """The part of a jump from where the legs have pushed off, to its top or its end."""
        heights = self.hips[:, 2]
        is_whole_jump = heights[-1] < heights.max() - 0.15 * heights.max()
        top = int(heights.argmax()) if is_whole_jump else len(heights) - 1
        squat = int(heights[: top + 1].argmin())
        risen = np.flatnonzero(
            heights[squat : top + 1]
            >= heights[squat] + 0.6 * (heights[squat : top + 1].max() - heights[squat])
        )
        return self._time_of(squat + int(risen[0])), self._time_of(top)

    def impact(self) -> float:
        """The time of a landing's deepest squat."""
        return self._time_of(int(self.hips[:, 2].argmin()))
