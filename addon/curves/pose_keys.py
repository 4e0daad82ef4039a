"""Keys on the same frames for many channels, so that each of those frames is a whole pose.

Every channel goes through the same sums. So two that cancel, as a root and the control of a planted
foot do, cancel between the keys too.
"""

from collections.abc import Callable

import numpy as np

from ..core.vectors import Floats, Integers
from .keys import hermite
from .sampled_fit import Marks

OWN_SLOPE = 0.02
"""The weight of the motion's own slope at a key, against that of passing a frame."""
MOST_ROUNDS = 24
"""Each splits every span that fails, so this is enough for any length."""


def extremes_of(values: Floats, least: float) -> Marks:
    """Where it turns back, and then goes at least so far before it turns again."""
    marks, best, direction = np.zeros(len(values), bool), 0, 0.0
    for frame, value in enumerate(values.tolist()):
        change = value - values[best]
        if change * direction > 0:
            best = frame
        elif abs(change) >= least:
            marks[best], best, direction = bool(direction), frame, np.sign(change)
    return marks


def slopes_through(rows: Floats, keyed: Integers, is_cut: Marks) -> Floats:
    """[keys, channels]: one slope at each key, with which the curves pass nearest to the rows."""
    _, shares, lengths = _spans(keyed, len(rows))
    zero, one = np.zeros(1), np.ones(1)
    leaving, arriving = (
        hermite(shares, zero, zero, *ends) * lengths for ends in ((one, zero), (zero, one))
    )
    misses = rows - interpolated(rows, keyed, np.zeros((len(keyed), rows.shape[1])))

    def summed(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, keyed[:-1]))

    own = np.gradient(rows, axis=0) * ~(is_cut | np.roll(is_cut, -1))[:, None]
    diagonal, sums = np.full(len(keyed), OWN_SLOPE), OWN_SLOPE * own[keyed]
    for keys, basis in ((slice(None, -1), leaving), (slice(1, None), arriving)):
        diagonal[keys] += summed(basis**2)
        sums[keys] += summed(basis[:, None] * misses)
    beside = summed(leaving * arriving)
    # The Thomas algorithm, for all the channels at once.
    for key in range(1, len(keyed)):
        diagonal[key] -= beside[key - 1] ** 2 / diagonal[key - 1]
        sums[key] -= sums[key - 1] * beside[key - 1] / diagonal[key - 1]
    sums[-1] /= diagonal[-1]
    for key in range(len(keyed) - 2, -1, -1):
        sums[key] = (sums[key] - beside[key] * sums[key + 1]) / diagonal[key]
    return np.asarray(sums)


def interpolated(rows: Floats, keyed: Integers, slopes: Floats) -> Floats:
    """On every frame."""
    spans, shares, lengths = _spans(keyed, len(rows))
    ends = rows[keyed[spans]], rows[keyed[spans + 1]]
    handles = (slopes[each] * lengths[:, None] for each in (spans, spans + 1))
    return hermite(shares[:, None], *ends, *handles)


def refined(
    rows: Floats, is_keyed: Marks, is_cut: Marks, excess: Callable[[Floats], Floats]
) -> tuple[Integers, Floats]:
    """The keys and their slopes. `excess` gives each frame's error, in what is allowed there."""
    is_keyed = is_keyed | is_cut | np.roll(is_cut, -1)
    is_keyed[[0, -1]] = True
    for _ in range(MOST_ROUNDS):
        slopes = slopes_through(rows, keyed := np.flatnonzero(is_keyed), is_cut)
        errors = excess(interpolated(rows, keyed, slopes)) * ~is_keyed
        if not (failed := np.flatnonzero(np.maximum.reduceat(errors, keyed[:-1]) > 1).tolist()):
            break
        for span in failed:
            # Of the frames that are nearly the worst, one near the middle does most good.
            start, stop = keyed[span : span + 2]
            middles = np.sin(np.linspace(0, np.pi, stop - start + 1)[:-1])
            is_keyed[start + (errors[start:stop] * middles).argmax()] = True
    return keyed, slopes


def _spans(keyed: Integers, count: int) -> tuple[Integers, Floats, Floats]:
    """For each frame: its span, how far along that it is, and the span's length."""
    frames = np.arange(count)
    spans = np.minimum(np.searchsorted(keyed, frames, "right"), len(keyed) - 1) - 1
    lengths = np.diff(keyed)[spans].astype(float)
    return spans, (frames - keyed[spans]) / lengths, lengths
