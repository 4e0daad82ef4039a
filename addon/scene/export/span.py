"""The frames that an export holds: the take's, or those that its bake has been moved to."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.vectors import Floats
from .. import compat, units
from ..bake import actions, baking, strips
from ..character.characters import scene_of
from ..fcurves import scene_frames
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
    clock = baking.clock_of(scene, take.trace)
    whole = marked = np.array([clock.first, clock.last], dtype=float)
    if action := baking.playing_bake(root, take, baking.Options.of(scene)):
        # Keys that are added to lengthen a shot leave these where they were. A retime moves them.
        own = [c.range()[:] for c in compat.all_fcurves(action) if c.data_path.startswith("[")]
        marked = _played(root, action, np.array([np.min(own), np.max(own)])) if own else marked
        whole = _played(root, action, np.array(action.curve_frame_range))
    whole, marked = whole * timeline.stretch(scene), marked * timeline.stretch(scene)
    pace = (marked[1] - marked[0]) / (clock.last - clock.first or 1) or 1.0
    frames = range(math.floor(whole.min() + ROUNDING), math.ceil(whole.max() - ROUNDING) + 1)
    start = marked[0] + (clock.frame_at(0) - clock.first) * pace
    return Span(frames, float(start - frames[0]) / units.frame_rate(scene), float(pace))


def _played(root: bpy.types.Object, action: Any, frames: Floats) -> Floats:
    strip = next((each for _, each in strips.strips_of(root) if each.action == action), None)
    return (
        frames
        if strip is None or actions.action_of(root) == action
        else scene_frames(strip, frames)
    )
