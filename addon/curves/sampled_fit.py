"""Few keys for channels that are known only on whole frames, as a bone's are.

Every span that would pass its frames is listed, and the cheapest way through them is taken. A span
of three frames always passes, since its two handles can meet the two frames inside it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers
from .keys import Interpolation, Keys, hermite, interpolations

Marks = NDArray[np.bool_]
LENGTHS = (*range(1, 13), 14, 16, 20, 24)
STILL = 0.2
"""In tolerances."""
CROWDED, OFF_BEAT = 6.0, 0.6
"""In keys, the added cost of a span under three frames, and of a key that is not at an extreme."""
FRAMES_A_KEY = 3
ATTEMPTS = ((2.0, 1), (0.0, 1), (0.0, 2), (0.0, 4), (0.0, 8), (0.0, 16), (0.0, 40))
"""Until the keys are few enough: the cost of broken handles, and how many times the tolerance."""


@dataclass(frozen=True)
class Samples:
    frames: Floats
    cuts: Floats
    """The frames that the motion jumps to."""
    rows: Floats
    """A column for each channel. They are all keyed on the same frames."""
    tolerances: Floats
    """On each frame."""
    holds: Marks | None = None
    """Each run of these has a key at both ends, and arrives and leaves as it goes on between."""


def fit_samples(samples: Samples) -> list[Keys]:
    frames, rows = samples.frames, samples.rows
    if len(frames) < 2 or np.abs(rows - rows[0]).max() < samples.tolerances.min():
        return [_constant(frames, column) for column in rows.T]
    slopes, is_fixed = _slopes(samples)
    is_near_hold = samples.holds is not None and np.convolve(samples.holds, np.ones(3))[1:-1] > 0
    for broken_cost, share in ATTEMPTS:
        loosened = replace(
            samples, tolerances=samples.tolerances * np.where(is_near_hold, share**0.4, share)
        )
        spans = _cheapest(loosened, slopes, is_fixed, broken_cost)
        if FRAMES_A_KEY * (len(spans) + 1) < len(frames):
            break
    chosen = np.array([0, *(start + length for start, length, _ in spans)])
    handles = np.repeat(slopes[chosen][:, :, None], 2, axis=2)
    for key, (start, length, is_broken) in enumerate(spans):
        if is_broken:
            window = slice(start, start + length + 1)
            leaving, arriving = _best_slopes(rows[window].T, slopes[window].T)
            handles[key, :, 1], handles[key + 1, :, 0] = leaving, arriving
    return [_keys(samples, chosen, column, handles[:, i]) for i, column in enumerate(rows.T)]


def _constant(frames: Floats, values: Floats) -> Keys:
    return Keys(frames[:1], values[:1], np.array([Interpolation.LINEAR]))


def _keys(samples: Samples, chosen: Integers, column: Floats, slopes: Floats) -> Keys:
    """Less those in the middle of a hold, which is made quite flat."""
    frames, values, still = samples.frames[chosen], column[chosen], STILL * samples.tolerances.min()
    is_flat = np.abs(np.diff(values)) < still
    for span in np.flatnonzero(is_flat).tolist():
        # From the hold's first value, so that a slow drift is not lost.
        is_flat[span] = (
            np.abs(column[chosen[span] : chosen[span + 1] + 1] - values[span]).max() < still
        )
        if is_flat[span]:
            values[span + 1], slopes[span, 1], slopes[span + 1, 0] = values[span], 0, 0
    if is_flat.all():
        return _constant(frames, values)
    kept = np.pad(~(is_flat[1:] & is_flat[:-1]), 1, constant_values=True)
    kinds = interpolations(frames, samples.cuts, Interpolation.BEZIER)
    return Keys(frames[kept], values[kept], kinds[kept], slopes[kept])


def _slopes(samples: Samples) -> tuple[Floats, Marks]:
    """On each frame; and the frames that must have a key."""
    rows, count = samples.rows, len(samples.rows)
    plain = np.gradient(rows, axis=0, edge_order=2 if count > 2 else 1)
    slopes = plain.copy()
    # A stride is only a dozen frames, and plain differences would flatten it.
    slopes[2:-2] += (2 * (rows[3:-1] - rows[1:-3]) - (rows[4:] - rows[:-4])) / 12
    holds = np.zeros(count, bool) if samples.holds is None else samples.holds
    cuts = np.isin(np.arange(count), np.searchsorted(samples.frames, samples.cuts - 1e-5))
    is_held = holds[1:] & holds[:-1] & ~cuts[1:]
    before, after = np.pad(is_held, (1, 0)), np.pad(is_held, (0, 1))
    starts, ends = (after & ~before) | cuts, (before & ~after) | np.pad(cuts[1:], (0, 1))
    steps = np.diff(rows, axis=0) * ~cuts[1:, None]
    is_near = np.convolve(starts | ends, np.ones(3))[1:-1] > 0
    slopes[is_near] = plain[is_near]
    slopes[starts] = np.pad(steps, [(0, 1), (0, 0)])[starts]
    slopes[ends] = np.pad(steps, [(1, 0), (0, 0)])[ends]
    # Second order, where the hold has three frames.
    bends = np.pad(
        np.diff(rows, 2, axis=0) * (is_held[1:] & is_held[:-1])[:, None], [(2, 2), (0, 0)]
    )
    slopes[starts & ~ends] -= bends[2:][starts & ~ends] / 2
    slopes[ends] += bends[:-2][ends] / 2
    return slopes, starts | ends


def _basis(length: int) -> Floats:
    """A row for each of a span's two values and two slopes, and a column for each frame."""
    first, last, leaving, arriving = np.eye(4)[:, :, None]
    return hermite(np.arange(length + 1) / length, first, last, leaving * length, arriving * length)


def _misses(values: Floats, leaving: Floats, arriving: Floats) -> Floats:
    """The last axis of `values` is a span's frames."""
    ends = np.stack([values[..., 0], values[..., -1], leaving, arriving], axis=-1)
    return np.asarray(values - np.tensordot(ends, _BASES[values.shape[-1] - 1], 1))


def _best_slopes(values: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """By least squares. Where that leaves a choice, the nearest to the motion's own."""
    leaving, arriving = slopes[..., 0], slopes[..., -1]
    change = _misses(values, leaving, arriving) @ _SOLVERS[values.shape[-1] - 1]
    return leaving + change[..., 0], arriving + change[..., 1]


_BASES = {length: _basis(length) for length in LENGTHS}
_SOLVERS = {length: np.linalg.pinv(basis[2:], 1e-9) for length, basis in _BASES.items()}


def _extremes(rows: Floats) -> Marks:
    """Of the channel that moves most."""
    steps = np.diff(rows[:, np.abs(np.diff(rows, axis=0)).sum(axis=0).argmax()])
    return np.pad(steps[1:] * steps[:-1] <= 0, 1, constant_values=True)


def _cheapest(
    samples: Samples, slopes: Floats, is_fixed: Marks, broken_cost: float
) -> list[tuple[int, int, bool]]:
    """Each span's first frame, its length, and whether it needs handles of its own."""
    count, passed = len(slopes), np.cumsum(is_fixed)
    key_costs = 1 + OFF_BEAT * ~(_extremes(samples.rows) | is_fixed)
    options = []
    starts = np.arange(count - 1)
    for length in LENGTHS:
        starts = starts[starts + length < count]
        starts = starts[passed[starts + length - 1] == passed[starts]]
        inside = starts[:, None] + np.arange(length + 1)
        values, limits = samples.rows.T[:, inside], samples.tolerances[inside] + 1e-9
        misses = _misses(values, slopes[starts].T, slopes[starts + length].T)
        is_broken = (np.abs(misses) > limits).any(axis=(0, 2))
        misses -= np.tensordot(misses, _SOLVERS[length] @ _BASES[length][2:], 1)
        # A span that fails is not tried any longer.
        passes = ~is_broken | (np.abs(misses) <= limits).all(axis=(0, 2))
        starts, is_broken = starts[passes], is_broken[passes]
        costs = key_costs[starts + length] + broken_cost * is_broken + CROWDED * (length < 3)
        options.append(np.column_stack([starts, starts + length, is_broken, costs]))
    table = np.concatenate(options)
    table = table[np.argsort(table[:, 0], kind="stable")]
    totals, last = [0.0] + [np.inf] * (count - 1), [(0, 0, False)] * count
    for (start, end, breaks), cost in zip(
        table[:, :3].astype(int).tolist(), table[:, 3].tolist(), strict=True
    ):
        if totals[start] + cost < totals[end]:
            totals[end], last[end] = totals[start] + cost, (start, end - start, breaks)
    spans = [last[-1]]
    while spans[-1][0]:
        spans.append(last[spans[-1][0]])
    return spans[::-1]
