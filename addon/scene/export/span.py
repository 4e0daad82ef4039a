"""The frames that an export holds: the take's, or those that its bake has been moved to."""

import math
from typing import Any, NamedTuple

import bpy
import numpy as np

from .. import actions, bake, compat, strips
from ..characters import scene_of
from ..takes import Take

ROUNDING = 1e-3


class Span(NamedTuple):
    frames: range
    start: float
    """The frame of the take's time 0."""
    rate: float
    """Frames for each second of the take."""

    def frame_at(self, time: float) -> float:
        return self.start + time * self.rate


def span_of(root: bpy.types.Object, take: Take) -> Span:
    scene = scene_of(root)
    clock = bake.clock_of(scene, take.trace)
    whole = marked = float(clock.first), float(clock.last)
    if action := bake.playing_bake(root, take, bake.Options.of(scene)):
        # Keys that are added to lengthen a shot leave these where they were. A retime moves them.
        own = [c.range()[:] for c in compat.all_fcurves(action) if c.data_path.startswith("[")]
        marked = _played(root, action, np.min(own), np.max(own)) if own else marked
        whole = _played(root, action, *action.curve_frame_range[:])
    stretch = (marked[1] - marked[0]) / (clock.last - clock.first or 1) or 1.0
    frames = range(math.floor(whole[0] + ROUNDING), math.ceil(whole[1] - ROUNDING) + 1)
    start = marked[0] + (clock.frame_at(0) - clock.first) * stretch
    return Span(frames, start, (clock.frame_at(1) - clock.frame_at(0)) * stretch)


def _played(root: bpy.types.Object, action: Any, first: float, last: float) -> tuple[float, float]:
    """Two frames of an action, as frames of the scene."""
    strip = next((each for _, each in strips.strips_of(root) if each.action == action), None)
    if strip is None or actions.action_of(root) == action:
        return first, last
    offset = strip.frame_start - strip.action_frame_start * strip.scale
    return offset + first * strip.scale, offset + last * strip.scale
