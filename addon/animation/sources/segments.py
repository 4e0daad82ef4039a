"""Cut a take into segments, each of which plays one kind of clip."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..path import BodyPath
from ..signals import dilated, runs_of
from .clip_types import GAITS, RESTS, ClipType, clip_types

SLOWEST = 0.05
"""In m/s. A body that moves faster than this takes steps."""
TURN_RADIUS = 0.25
"""In metres. A turn on the spot is as much work for the feet as a walk round this circle."""
SETTLING = 0.15
"""In seconds. The feet go on stepping for this long after the body stops, to come together."""
ON_FOOT = (*GAITS, *RESTS, "land")
IN_AIR = ("jump", "fall")


@dataclass
class Segment:
    type: ClipType
    frames: slice
    own: slice
    """Those of its frames on which the capsule does it too."""
    lead: int = 1
    """1 if the left foot leads, and -1 if the right does."""

    @property
    def is_gait(self) -> bool:
        return self.type.name in GAITS


def paces(path: BodyPath) -> np.ndarray:
    """How fast the feet must go, in m/s."""
    return np.asarray(path.speeds + np.radians(np.abs(path.turning)) * TURN_RADIUS)


def segments_of(path: BodyPath) -> list[Segment]:
    types, segments, first = clip_types(), list[Segment](), 0
    for name, group in itertools.groupby(_names(path)):
        frames = slice(first, first := first + len(list(group)))
        segments.append(Segment(types[name], frames, frames))
    for before, after in itertools.pairwise(segments):
        # A body that is only waiting has time to get ready for a move, and to finish one.
        cut, stays = after.frames.start, (*RESTS, "land")
        if before.type.name in (*stays, *IN_AIR * (after.type.name not in IN_AIR), *[before.type.name] * (before.type.is_take_off and after.type.name not in IN_AIR)):
            cut = max(cut - round(after.type.anticipation * path.rate), before.frames.start + 1)
        if after.type.name in (*stays, *IN_AIR):
            cut = min(cut + round(before.type.follow_through * path.rate), after.frames.stop - 1)
        before.frames = slice(before.frames.start, cut)
        after.frames = slice(cut, after.frames.stop)
    return segments


def _names(path: BodyPath) -> list[str]:
    """On foot they go by what the body does: braking is still walking, and a wall stops it."""
    types, names = clip_types(), []
    for state, is_grounded in zip(path.states, path.grounded.tolist(), strict=True):
        name = state.clip if state.clip in types else "fall"  # Its ability may not be installed.
        is_on_foot = is_grounded and name in (*ON_FOOT, *IN_AIR)
        names.append(("crouch" if state.crouched else "stand") if is_on_foot else name)
    is_moving = paces(path) > SLOWEST
    for run in runs_of(np.isin(names, RESTS)):
        steps = dilated(is_moving[run], 0, SETTLING * path.rate) > 0
        for spell in runs_of(steps):
            # A landing or a take-off takes up a shift that is no longer than a foot.
            is_short = paces(path)[run][spell].sum() / path.rate < TURN_RADIUS * 1.5
            is_at_end = (spell.start == 0 < run.start) or (spell.stop == len(steps) and run.stop < len(path))
            for frame in () if is_short and is_at_end else range(run.start + spell.start, run.start + spell.stop):
                names[frame] = "crouch_walk" if names[frame] == "crouch" else "walk"
        if run.start and not path.grounded[run.start - 1] and path.states[run.start].landing:
            for frame in itertools.takewhile(
                lambda frame: names[frame] == "stand" and path.states[frame].landing > 0,
                range(run.start, run.stop),
            ):
                names[frame] = "land"
    return names
