"""Where each moment of a take has gone after a note, so that what is keyed to it can follow."""

import itertools

import numpy as np

from ..core.vectors import Floats
from ..replay.sampler import Sampler
from ..simulation.trace import Trace
from .beats import STOP, beats_of

SAME_PLACE = 0.08
"""In metres. It allows for a delay that is rounded to a tick."""


def delays_between(old: Trace, new: Trace, rate: float) -> tuple[Floats, Floats]:
    """Some frames of the old take, in order, and the frames by which each is later in the new.

    They are its beats. Between two that have moved apart, they are also the ends of the change.
    """
    was, now = (
        [beat.frame for beat in beats_of(each, rate) if beat.type != STOP] for each in (old, new)
    )
    shared = min(len(was), len(now)) - 1  # A take that ends in the air may land in only one.
    was[shared:-1] = now[shared:-1] = []
    beats, before, after = np.column_stack([was, np.subtract(now, was)]), Sampler(old), Sampler(new)
    knots = [beats[0]]
    for (first, early), (last, late) in itertools.pairwise(beats):
        frames = np.arange(first, last)
        if abs(late - early) > 0.5 and len(frames):
            places = before.position((frames - old.frame) / rate)
            gaps = (places - after.position((frames + d - new.frame) / rate) for d in (early, late))
            leaves, misses = (np.linalg.norm(each, axis=1) > SAME_PLACE for each in gaps)
            start = frames[leaves].min(initial=last)
            end = max(frames[misses].max(initial=first), start)
            knots += [(max(start - 1, first), early), (end, late)]
        knots.append((last, late))
    frames, delays = np.transpose(knots)
    return frames, delays
