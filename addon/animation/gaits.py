"""The built-in walk, run and sprint, at the stride and cadence that suit a speed."""

import math
from dataclasses import replace
from typing import NamedTuple

from ..core.vectors import eased
from .procedural_poses import HUMAN_LEG
from .shapes import Foot, Shape, key_poses, mix

POSES = key_poses(__file__)
WALKING, RUNNING, SPRINTING = 1.8, 3.2, 7.0
"""In m/s at human size: the fastest walk, the slowest run, and a full sprint."""
AMBLE = 1.4
"""Slower than this, all of the walk's movement is scaled down."""


def human_stride(speed: float, size: float) -> float:
    """People take about 110 steps a minute at 1.4 m/s, 170 at 4, and 200 at 7."""
    return size * (0.84 + 0.49 * speed / math.sqrt(size))


class Gait(NamedTuple):
    stride: float
    """Metres for two steps."""
    stance: float
    """The share of a stride for which each foot is down."""
    travel: float
    """Of a planted foot, in leg lengths."""
    effort: float
    """The speed at which a human would move like this."""

    @staticmethod
    def of(speed: float, leg: float, is_crouched: bool) -> "Gait":
        size = leg / HUMAN_LEG
        effort = speed / math.sqrt(size)  # Legs are pendulums, so longer ones swing more slowly.
        if is_crouched:
            stride, stance, effort = size * min(1.2, 0.6 + 0.3 * effort), 0.55, min(effort, 1.0)
        else:
            stride = human_stride(speed, size)
            stance = min(0.6, 0.92 * leg / stride)
        return Gait(stride, stance, stride * stance / leg, effort)

    def planted(self, phase: float) -> tuple[bool, bool]:
        return phase % 1 < self.stance, (phase + 0.5) % 1 < self.stance

    def shape(self, phase: float) -> Shape:
        """The left foot lands at each whole phase."""
        feet = self._foot(phase % 1), self._foot((phase + 0.5) % 1)
        return replace(self._keyed("body", phase), feet=feet)

    def _keyed(self, part: str, place: float) -> Shape:
        if self.effort < RUNNING:
            slow, fast, share = "walk", "run", eased((self.effort - WALKING) / (RUNNING - WALKING))
        else:
            slow, fast, share = (
                "run",
                "sprint",
                eased((self.effort - RUNNING) / (SPRINTING - RUNNING)),
            )
        shape = POSES[f"{slow}_{part}"].at(place).towards(POSES[f"{fast}_{part}"].at(place), share)
        return shape.towards(Shape((Foot(), Foot())), 0.65 * max(0.0, 1 - self.effort / AMBLE))

    def _foot(self, phase: float) -> Foot:
        front = self.travel * mix(0.5, 0.4, eased(self.effort - WALKING)) - 0.06
        if phase < self.stance:
            share = phase / self.stance
            return Foot(
                front - self.travel * share, 0.0, self._keyed("leg", share).feet[0].pitch, 0
            )
        share = (phase - self.stance) / (1 - self.stance)
        foot = self._keyed("leg", 1 + share).feet[0]
        ahead = front - self.travel * (1 - eased(share)) + foot.ahead
        return Foot(ahead, max(0.0, foot.up), foot.pitch, 0.0)
