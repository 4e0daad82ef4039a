"""Few keys for channels that are known only on whole frames, as a bone's are.

Every span that would pass its frames is listed, and the way through them with the fewest keys is
taken. A span of one frame always passes, so the tolerance never has to give way. A rig's properties
are laid end to end and tried together, which makes the cost that of a few long arrays.

A foot stays planted only if the bones above it agree between frames too. So where it is asked, a
span must also keep to one curve through all the frames, halfway between each two of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers
from .keys import Interpolation, Keys, hermite, interpolations

Marks = NDArray[np.bool_]
LENGTHS = (*range(1, 11), 12, 14, 16, 20, 24, 32, 48, 64, 96)
LONG, LONG_STRIDE = 24, 8
"""In frames. A span that is longer than the first starts on a multiple of the second."""
STILL = 0.1
"""In tolerances. What moves less than this is keyed as flat."""
BROKEN, OFF_BEAT = 0.02, 0.01
"""In keys, the cost of broken handles, and of a key that is not at an extreme. They settle ties."""
BLOCK = 4096
"""The spans that are tried at once, which bounds the memory."""
FAILS, SMOOTH, BREAKS = range(3)
"""How a span does: it may pass with the motion's own slopes, or only with handles of its own."""


@dataclass(frozen=True)
class Samples:
    """One property. Its channels are all keyed on the same frames."""

    rows: Floats
    """[frames, channels]."""
    tolerances: Floats
    """On each frame, the greatest length of the error, as a vector of all the channels."""
    holds: Marks | None = None
    """Each run of these has a key at both ends, and arrives and leaves as it goes on between."""
    is_steady: Marks | None = None
    """Between two of these frames the tolerance holds as well."""


def fit_samples(frames: Floats, cuts: Floats, properties: Sequence[Samples]) -> list[list[Keys]]:
    """The keys of each property's channels. `cuts` are the frames that the motion jumps to."""
    fitted = [[_constant(frames, value) for value in each.rows[0]] for each in properties]
    parts = {number: _moving_part(each) for number, each in enumerate(properties)}
    parts = {number: part for number, part in parts.items() if part[0].any()}
    if not parts:
        return fitted
    count, moving = len(frames), [samples for _, samples in parts.values()]
    rows = np.zeros((len(moving), count, max(each.rows.shape[1] for each in moving)))
    holds, is_steady, is_extreme = np.zeros((3, len(moving), count), bool)
    for index, each in enumerate(moving):
        rows[index, :, : each.rows.shape[1]] = each.rows
        holds[index] = False if each.holds is None else each.holds
        is_steady[index] = False if each.is_steady is None else each.is_steady
        is_extreme[index] = _extremes(each.rows)
    rows = rows.reshape(-1, rows.shape[2])
    # From the end of one property to the start of the next is a cut like any other.
    is_cut = np.isin(np.arange(count), [0, *np.searchsorted(frames, cuts - 1e-5)])
    slopes, is_fixed = _slopes(rows, np.tile(is_cut, len(moving)), holds.ravel())
    limits = np.concatenate([each.tolerances for each in moving])
    spans = _try_spans(rows, slopes, limits, is_fixed, is_steady.ravel())
    key_costs = 1 + OFF_BEAT * ~(is_extreme | is_fixed.reshape(-1, count))
    ways = _cheapest(spans.reshape(len(moving), count, -1), key_costs)
    keyed = np.concatenate([way + index * count for index, way in enumerate(ways)])
    handles = np.split(_handles(rows, slopes, keyed, spans), np.cumsum([len(w) for w in ways]))
    for (number, (moves, samples)), way, own in zip(parts.items(), ways, handles, strict=False):
        chosen, kept = _without_flat_runs(samples, way, own)
        at, kinds = frames[chosen], interpolations(frames[chosen], cuts, Interpolation.BEZIER)
        for column, channel in enumerate(np.flatnonzero(moves).tolist()):
            fitted[number][channel] = Keys(at, samples.rows[chosen, column], kinds, kept[:, column])
    return fitted


def _constant(frames: Floats, value: float) -> Keys:
    return Keys(frames[:1], np.array([value]), np.array([Interpolation.LINEAR]))


def _moving_part(samples: Samples) -> tuple[Marks, Samples]:
    """Which channels need more than one key; and those, with what the others leave of the error."""
    drifts = np.abs(samples.rows - samples.rows[0])
    if ((drifts**2).sum(axis=1) <= samples.tolerances**2).all():
        return np.zeros(drifts.shape[1], bool), samples
    moves = drifts.max(axis=0) > STILL * samples.tolerances.min()
    left = np.sqrt(samples.tolerances**2 - (drifts[:, ~moves] ** 2).sum(axis=1))
    return moves, replace(samples, rows=samples.rows[:, moves], tolerances=left)


def _extremes(rows: Floats) -> Marks:
    """Of the channel that moves most."""
    steps = np.diff(rows, axis=0)
    steps = steps[:, np.abs(steps).sum(axis=0).argmax()]
    return np.concatenate([[True], steps[1:] * steps[:-1] <= 0, [True]])


def _slopes(rows: Floats, is_cut: Marks, holds: Marks) -> tuple[Floats, Marks]:
    """On each frame; and the frames that must have a key."""
    plain = np.gradient(rows, axis=0)
    slopes = plain.copy()
    # A stride is only a dozen frames, and plain differences would flatten it.
    slopes[2:-2] += (2 * (rows[3:-1] - rows[1:-3]) - (rows[4:] - rows[:-4])) / 12
    is_held = holds[1:] & holds[:-1] & ~is_cut[1:]
    before, after = np.pad(is_held, (1, 0)), np.pad(is_held, (0, 1))
    starts, ends = (after & ~before) | is_cut, (before & ~after) | np.roll(is_cut, -1)
    steps = np.diff(rows, axis=0) * ~is_cut[1:, None]
    is_near = np.convolve(starts | ends, np.ones(3))[1:-1] > 0
    slopes[is_near] = plain[is_near]
    slopes[starts] = np.pad(steps, [(0, 1), (0, 0)])[starts]
    slopes[ends] = np.pad(steps, [(1, 0), (0, 0)])[ends]
    # Second order, where the hold has three frames, or there are as many beside a cut.
    is_by_cut = np.any([np.roll(is_cut, shift) for shift in range(-2, 3)], axis=0)
    is_even = is_held | (is_by_cut & ~is_cut)[1:]
    bends = np.diff(steps, axis=0) * (is_even[1:] & is_even[:-1])[:, None]
    bends = np.pad(bends, [(2, 2), (0, 0)])
    slopes[starts & ~ends] -= bends[2:][starts & ~ends] / 2
    slopes[ends] += bends[:-2][ends] / 2
    return slopes, starts | ends


def _basis(length: int, frames: Floats) -> Floats:
    """A row for each of some frames of a span, and a column for its rise and each of its slopes."""
    rise, leaving, arriving = np.eye(3)[:, None]
    shares = frames[:, None] / length
    return hermite(shares, np.zeros(1), rise, leaving * length, arriving * length).astype("f4")


_BASES = {length: _basis(length, np.arange(1.0, length)) for length in LENGTHS[1:]}
_HALVES = {length: _basis(length, np.arange(0.5, length)) for length in LENGTHS[1:]}
_SOLVERS = {length: np.linalg.pinv(basis[:, 1:], 1e-5) for length, basis in _BASES.items()}
"""From a span's misses to the least change of its two slopes that leaves the least of them."""


def _ends(channels: Floats, slopes: Floats, starts: Integers, length: int) -> Floats:
    """[channels, 3, spans]: their rises, and the motion's own slopes. It takes [channels, all]."""
    rises = channels.take(starts + length, 1) - channels.take(starts, 1)
    return np.stack([rises, slopes.take(starts, 1), slopes.take(starts + length, 1)], axis=1)


def _misses(channels: Floats, starts: Integers, length: int, ends: Floats) -> Floats:
    """[channels, frames inside, spans]."""
    misses = channels.take(starts + np.arange(1, length)[:, None], axis=1)
    misses -= channels.take(starts, 1)[:, None]
    misses -= _BASES[length] @ ends
    return misses


def _fits(misses: Floats, squares: Floats) -> Marks:
    return np.asarray(((misses * misses).sum(axis=0) <= squares).all(axis=0))


def _try_spans(
    rows: Floats, slopes: Floats, limits: Floats, is_fixed: Marks, is_steady: Marks
) -> Integers:
    """[frames, lengths]: how each span does. It is in the 32 bits that Blender keeps keys in."""
    halfway = (rows[:-1] + rows[1:]) / 2 + (slopes[:-1] - slopes[1:]) / 8
    is_checked = is_steady[:-1] & is_steady[1:]
    half_limits = np.where(is_checked, np.maximum(limits[:-1], limits[1:]), np.inf)
    channels, slopes, squares, halfway, half_squares = (
        np.ascontiguousarray(each.T, "f4")
        for each in (rows, slopes, limits**2, halfway, half_limits**2)
    )
    fixed, frames = np.flatnonzero(is_fixed), np.arange(len(rows) - 1)
    room = fixed[np.searchsorted(fixed, frames, "right")] - frames
    checked_before = np.concatenate([[0], np.cumsum(is_checked)])
    spans = np.full((len(rows), len(LENGTHS)), FAILS, np.int8)
    spans[:, 0] = SMOOTH
    for first in range(0, len(frames), BLOCK):
        starts = frames[first : first + BLOCK]
        for column, length in enumerate(LENGTHS[1:], 1):
            starts = starts[room[starts] >= length]
            starts = starts[starts % LONG_STRIDE == 0] if length > LONG else starts
            if not len(starts):
                break
            allowed = squares.take(starts + np.arange(1, length)[:, None])
            ends = _ends(channels, slopes, starts, length)
            misses = _misses(channels, starts, length, ends)
            is_smooth, changes = _fits(misses, allowed), _SOLVERS[length] @ misses
            breaks = _fits(misses - _BASES[length][:, 1:] @ changes, allowed)
            goes_on = is_smooth | breaks

            some = np.flatnonzero(checked_before[starts + length] > checked_before[starts])
            inside = starts[some] + np.arange(length)[:, None]
            misses = halfway.take(inside, 1) - channels.take(starts[some], 1)[:, None]
            misses -= _HALVES[length] @ ends.take(some, 2)
            is_smooth[some] &= _fits(misses, half_squares[inside])
            misses -= _HALVES[length][:, 1:] @ changes.take(some, 2)
            breaks[some] &= _fits(misses, half_squares[inside])

            spans[starts, column] = np.where(is_smooth, SMOOTH, np.where(breaks, BREAKS, FAILS))
            starts = starts[goes_on]  # A span that misses a frame is not tried any longer.
    return spans


def _cheapest(spans: Integers, key_costs: Floats) -> list[Integers]:
    """The frames to key, for each property of [properties, frames, lengths]."""
    (properties, count), lengths, lead = key_costs.shape, np.array(LENGTHS), LENGTHS[-1]
    prices = np.zeros(3)
    prices[[FAILS, BREAKS]] = np.inf, BROKEN
    # From the end backwards: what the rest costs from a key on each frame, and its first span.
    totals, steps = np.full((count + lead, properties), np.inf), np.zeros((count, properties), int)
    totals[count - 1] = 0
    by_frame, costs = spans.transpose(1, 2, 0), key_costs.T
    for frame in range(count - 2, -1, -1):
        options = totals.take(frame + lengths, axis=0) + prices.take(by_frame[frame])
        steps[frame] = options.argmin(axis=0)
        totals[frame] = options.min(axis=0) + costs[frame]
    ways = []
    for column in steps.T:
        way, ahead = [0], lengths[column].tolist()
        while way[-1] < count - 1:
            way.append(way[-1] + ahead[way[-1]])
        ways.append(np.array(way))
    return ways


def _handles(rows: Floats, slopes: Floats, keyed: Integers, spans: Integers) -> Floats:
    """[keys, channels, 2]: the slopes into and out of each key."""
    handles, lengths = np.repeat(slopes[keyed][:, :, None], 2, axis=2), np.diff(keyed)
    channels, own = np.ascontiguousarray(rows.T), np.ascontiguousarray(slopes.T)
    for column, length in enumerate(LENGTHS[1:], 1):
        keys = np.flatnonzero((lengths == length) & (spans[keyed[:-1], column] == BREAKS))
        ends = _ends(channels, own, keyed[keys], length)
        changes = _SOLVERS[length] @ _misses(channels, keyed[keys], length, ends)
        handles[keys, :, 1] += changes[:, 0].T
        handles[keys + 1, :, 0] += changes[:, 1].T
    return handles


def _without_flat_runs(samples: Samples, way: Integers, handles: Floats) -> tuple[Integers, Floats]:
    """Each run of spans that stands still is made one flat span, however long it is."""
    rows, least = samples.rows, samples.tolerances.min()
    is_flat = np.linalg.norm(np.diff(rows[way], axis=0), axis=1) < STILL * least
    edges = np.flatnonzero(np.diff(is_flat, prepend=False, append=False)).reshape(-1, 2)
    is_kept = np.ones(len(way), bool)
    for first, last in edges.tolist():
        # The span keeps inside the box that holds the run, so it is off by its diagonal at most.
        if np.linalg.norm(np.ptp(rows[way[first] : way[last] + 1], axis=0)) < least:
            is_kept[first + 1 : last] = False
            handles[first, :, 1] = handles[last, :, 0] = 0
    return way[is_kept], handles[is_kept]
