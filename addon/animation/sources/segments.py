"""Cut a take into segments, each of which plays one kind of clip."""

import itertools
from dataclasses import dataclass

import numpy as np

from ...core.vectors import Floats
from ...curves.sampled_fit import Marks
from ..path import SETTLING, SLOWEST, BodyPath
from ..signals import runs_of
from .clip_types import GAITS, RESTS, ClipType, clip_types

TURN_RADIUS = 0.25
"""In metres. A turn is as much work for a gait as a walk round this circle."""
SHIFT, LEANING = 0.04, 0.11
"""In metres, that the body moves before its feet do: for a short way, and for a long one."""
BRIEF = 0.15
"""In seconds."""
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


def paces(path: BodyPath) -> Floats:
    """How fast the feet must go, in m/s."""
    return np.asarray(path.speeds + np.radians(np.abs(path.turning)) * ~path.is_still * TURN_RADIUS)


def segments_of(path: BodyPath) -> list[Segment]:
    types, segments, first = clip_types(), list[Segment](), 0
    for name, group in itertools.groupby(_names(path)):
        frames = slice(first, first := first + len(list(group)))
        segments.append(Segment(types[name], frames, frames))
    for before, after in itertools.pairwise(segments):
        # A body that is only waiting has time to get ready for a move, and to finish one.
        cut, is_in_air = after.frames.start, path.is_flying[before.own.start]
        # A ladder or a wall would have to be let go of, but a ledge is held all through a climb.
        state = path.states[cut - 1]
        is_busy = before.is_gait or (
            before.type.contacts and not (state.grounded or state.is_on_ledge)
        )
        is_waiting = before.type.name == "land" or (before.type.loops and not is_busy)
        if after.type.name not in IN_AIR if is_in_air else is_waiting:
            earliest = max(before.own.start, before.frames.start) + 1
            spare = min(round(after.type.anticipation * path.rate), (cut - earliest) * 3 // 4)
            cut -= max(spare, 0)
        if after.type.name in (*RESTS, *IN_AIR):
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
    for run in runs_of(np.array([state.on_wall for state in path.states]) & ~path.grounded):
        # A wall that is only brushed, as between two wall jumps, does not change the pose.
        if run.start > 0 and run.stop < len(path) and run.stop - run.start < BRIEF * path.rate:
            for frame in range(run.start, run.stop):
                is_passing = types[names[frame]].loops and not path.states[frame].ledge
                if is_passing and not path.grounded[frame - 1]:
                    names[frame] = names[frame - 1]
    for run in runs_of(np.isin(names, RESTS)):
        steps = _stepping(paces(path)[run], path.rate, (run.start > 0, run.stop < len(path)))
        is_landing = run.start > 0
        for frame, is_stepping in enumerate(steps.tolist(), run.start):
            is_landing &= path.states[frame].landing > 0 and not is_stepping
            if is_stepping:
                names[frame] = "crouch_walk" if names[frame] == "crouch" else "walk"
            elif is_landing and names[frame] == "stand":
                names[frame] = "land"
    return names


def _stepping(speeds: Floats, rate: float, has_moves: tuple[bool, bool]) -> Marks:
    """For a stretch on foot. `has_moves` says whether another move comes before it and after it."""
    steps = np.zeros(len(speeds), bool)
    for spell in runs_of(speeds > SLOWEST):
        gone = np.cumsum(speeds[spell]) / rate
        is_first, is_last = spell.start == 0, spell.stop == len(speeds)
        # The feet stay as they are under a small shift, and under a larger one at a take-off.
        if gone[-1] > SHIFT * (8 if any(np.logical_and((is_first, is_last), has_moves)) else 2):
            leaning = np.clip(gone[-1] / 8, SHIFT, LEANING)
            start = 0 if is_first else spell.start + int(np.searchsorted(gone, leaning))
            stop = spell.start + np.searchsorted(gone, gone[-1] - SHIFT) + round(SETTLING * rate)
            steps[start : spell.stop if is_last else stop] = True
    return steps
