"""The frames that an export holds: the take's, or those that its bake has been moved to."""

import math
from typing import NamedTuple

import bpy
import numpy as np

from .. import units
from ..bake import planning, status
from ..character.characters import scene_of
from ..frames import timeline
from ..takes.store import Take

ROUNDING = 1e-3


class Span(NamedTuple):
    """In frames of the timeline, so that Time Stretching slows an export as it does the scene."""

    frames: range
    lead: float
    """Seconds from the first frame to the take's time 0."""
    pace: float
    """Seconds for each second of the take."""

    def time_at(self, take_time: float) -> float:
        return self.lead + take_time * self.pace


def span_of(root: bpy.types.Object, take: Take) -> Span:
    scene = scene_of(root)
    clock = planning.clock_of(scene, take.trace)
    whole = marked = np.array([clock.first, clock.last], dtype=float)
    if found := status.playing_bake(root, take, planning.Options.of(scene)):
        marked, whole = status.played_ranges(root, *found)
        clock.last = (
            min(clock.last, found[1].take_frames[1]) if "options" in found[1].facts else clock.last
        )
    whole, marked = whole * timeline.stretch(scene), marked * timeline.stretch(scene)
    pace = (marked[1] - marked[0]) / (clock.last - clock.first or 1) or 1.0
    frames = range(math.floor(whole.min() + ROUNDING), math.ceil(whole.max() - ROUNDING) + 1)
    start = marked[0] + (clock.frame_at(0) - clock.first) * pace
    return Span(frames, float(start - frames[0]) / units.frame_rate(scene), float(pace))
