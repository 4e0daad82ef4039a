"""The clips that are playing, and those that the user has placed."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..core.vectors import eased
from .clip_types import ClipType
from .clips import Clip
from .shapes import Shape

PLACED = ClipType("placed clip", "One that the user has put at a frame", is_quick=True)


class Placement(NamedTuple):
    clip: Clip
    start: float
    """In the trace's time."""
    speed: float
    seconds: float
    """That it plays for, with its blend out."""


@dataclass
class Layer:
    """One stretch of one clip."""

    type: ClipType
    clip: Clip | None
    """None if it is posed by code."""
    began: float
    blend_time: float
    time: float = 0.0
    latest: float = math.inf
    placement: Placement | None = None
    lead: int = 1
    shape: Shape | None = None

    @property
    def name(self) -> str:
        return self.type.name

    def weight(self, now: float) -> float:
        return eased((now - self.began) / self.blend_time) if self.blend_time else 1.0
