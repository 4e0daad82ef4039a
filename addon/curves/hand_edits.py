"""Carry what the user has changed in a bake's curves over to the next bake."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats
from . import key_table
from .key_table import CHANNEL, FRAME, NO_KEYS, VALUE, VALUES, Table
from .keys import Interpolation, Keys

NOTICED = 1e-4
"""A smaller difference in a value is the rounding of 32-bit keys."""
SIDE_STEP = 1e-3
"""In frames: how far to each side of a key its slopes are read."""


class Edit(NamedTuple):
    """One stretch of one channel, between two keys that the user has left as they were."""

    edited: Table
    baked: Table

    def retimed(self, retiming: Callable[[Floats], Floats]) -> "Edit":
        """The user's keys stay on whole frames, so the bake's go wherever those have gone."""
        edited = key_table.retimed(self.edited, retiming, stays_whole=True)
        was, now = self.edited[:, FRAME], edited[:, FRAME]
        return Edit(edited, key_table.retimed(self.baked, lambda f: np.interp(f, was, now)))

    def offsets(self, frames: Floats) -> Floats:
        return _values(self.edited, frames) - _values(self.baked, frames)


def delays_of_keys(baked: Table, played: Table, with_repeats: bool) -> Floats:
    """[keys, 3]: the channel and the frame of a bake's key, and how much later it is now.

    A dragged key keeps its value, and is found by that. Keys that repeat a value are taken in
    their order, or left out.
    """
    if np.array_equal(baked[:, : VALUE + 1], played[:, : VALUE + 1]):
        return np.zeros((0, 3))
    labels = [
        each[:, CHANNEL].astype(np.int64) << 32 | each[:, VALUE].astype("f4").view("u4")
        for each in (baked, played)
    ]
    (ours, counts), (theirs, now) = (np.unique(each, return_counts=True) for each in labels)
    shared, here, there = np.intersect1d(ours, theirs, True, True)
    shared = shared[(counts[here] == now[there]) & (with_repeats | (counts[here] == 1))]
    orders = [np.argsort(each, kind="stable") for each in labels]
    was, rows = (
        order[np.isin(each[order], shared)] for each, order in zip(labels, orders, strict=True)
    )
    # The Dope Sheet snaps a key that was between frames, and that is no part of the retiming.
    is_snapped = (baked[was, FRAME] % 1 != 0) & (played[rows, FRAME] % 1 == 0)
    was, rows = was[~is_snapped], rows[~is_snapped]
    delays = (played[rows, FRAME] - baked[was, FRAME]).round(3)
    return np.asarray(np.column_stack([baked[was, :VALUE], delays])[np.argsort(was)])


def common_delays(keys: Floats) -> tuple[Floats, Floats]:
    """Their frames, and the median delay of the channels on each. So one bone's does not count.

    A channel has more weight the nearer it has a key, and none past its ends.
    """
    frames, delays, weights = np.unique(keys[:, FRAME]), [], []
    for _, own, delay in (each.T for each in key_table.by_channel(keys).values()):
        nearest = own[np.interp(frames, own, range(len(own))).round().astype(int)]
        delays.append(np.interp(frames, own, delay))
        weights.append(
            ((frames >= own[0]) & (frames <= own[-1])) / (1 + np.abs(frames - nearest)) ** 2
        )
    order = np.argsort(delays, axis=0)
    sums = np.take_along_axis(np.array(weights), order, axis=0).cumsum(axis=0)
    return frames, np.sort(delays, axis=0)[
        (sums >= sums[-1] / 2).argmax(axis=0), range(len(frames))
    ]


def edits_between(baked: Table, played: Table, first: int, last: int) -> Iterator[Edit]:
    """Both hold the keys from one frame to another."""
    if baked.shape == played.shape and _are_alike(baked, played):
        return
    frames, originals = np.arange(first, last + 1.0), key_table.by_channel(baked)
    for channel, edited in key_table.by_channel(played).items():
        original = originals.get(channel, NO_KEYS)
        if not len(original) or (original.shape == edited.shape and _are_alike(original, edited)):
            continue
        for end in (first, last):
            edited = key_table.cut(edited, [channel], end)
        keyed = edited[:, FRAME]
        samples = np.union1d(frames, keyed)
        changed = samples[np.abs(Edit(edited, original).offsets(samples)) > NOTICED]
        is_changed = np.zeros(len(keyed) + 1, bool)
        for side in ("left", "right"):
            is_changed[np.searchsorted(keyed, changed, side)] = True
        ends = np.flatnonzero(np.diff(is_changed[1:-1], prepend=False, append=False))
        for start, stop in ends.reshape(-1, 2).tolist():
            stretch = key_table.part(original, keyed[start], keyed[stop])
            yield Edit(edited[start : stop + 1], stretch)


def with_edit(table: Table, edit: Edit, tolerance: float) -> Table:
    """For the new keys of its channel. It keeps the user's keys, and adds only what it must."""
    keys, keyed = edit.edited.copy(), edit.edited[:, FRAME]
    first, last = keyed[[0, -1]]

    def changes(frames: Floats) -> Floats:
        return _values(table, frames) - _values(edit.baked, frames)

    # The user's keys take up the change from one bake to the next, if they are enough for it.
    slopes = _slopes(changes, keyed)
    reaches = keys[:, key_table.FRAMES] - keyed[:, None]
    keys[:, VALUES] += changes(keyed)[:, None] + reaches * slopes[:, [0, 0, 1]]

    def wanted(frames: Floats) -> Floats:
        return _values(table, frames) + edit.offsets(frames)

    frames = np.arange(np.ceil(first), last)
    own = table[key_table.within(table, first, last), FRAME]
    for more in (own[np.abs(own[:, None] - keyed).min(axis=1) > 0.5], own, frames):
        if np.abs(_values(keys, frames) - wanted(frames)).max(initial=0) <= tolerance + NOTICED:
            break
        at = np.union1d(keyed, more[np.abs(more[:, None] - keyed).min(axis=1) > 10 * SIDE_STEP])
        fitted = Keys(at, wanted(at), np.full(len(at), Interpolation.BEZIER), _slopes(wanted, at))
        keys = key_table.table_of({int(keys[0, CHANNEL]): fitted})
    return key_table.spliced(table, first, last, keys)


def _values(table: Table, frames: Floats) -> Floats:
    return key_table.values_at(table, table[:1, CHANNEL], frames)[:, 0] if len(frames) else frames


def _slopes(curve: Callable[[Floats], Floats], frames: Floats) -> Floats:
    """[frames, 2]: into and out of each. The two at an end are both those from inside."""
    before, at, after = (curve(frames + side * SIDE_STEP) for side in (-1, 0, 1))
    slopes = np.column_stack([at - before, after - at]) / SIDE_STEP
    slopes[0, 0], slopes[-1, 1] = slopes[0, 1], slopes[-1, 0]
    is_smooth = np.isclose(slopes[:, 0], slopes[:, 1], 0.01, NOTICED)
    slopes[is_smooth] = slopes[is_smooth].mean(axis=1, keepdims=True)
    return slopes


def _are_alike(baked: Table, played: Table) -> bool:
    """Blender works out the handles of a straight span for itself, and they have no effect."""
    is_bent = baked[:, key_table.INTERPOLATION, None] == Interpolation.BEZIER
    gaps = np.abs(baked - played)
    gaps[:, key_table.LEFT] *= np.roll(is_bent, 1, axis=0)
    gaps[:, key_table.RIGHT] *= is_bent
    gaps[:, [key_table.LEFT_TYPE, key_table.RIGHT_TYPE]] = 0
    return bool((gaps < NOTICED + 1e-6 * np.abs(baked[:, [VALUE]])).all())
