"""Series of values over frames, which are their first axis. Spans are in frames."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..core.vectors import Floats, Integers
from ..curves.keys import hermite
from ..curves.sampled_fit import Marks

Table = TypeVar("Table", bound=tuple[Any, ...])
"""A named tuple of arrays, which are its columns."""


def smoothstep(weights: ArrayLike) -> Floats:
    clipped = np.clip(weights, 0.0, 1.0)
    return np.asarray(clipped * clipped * (3 - 2 * clipped))


def slopes_of(values: Floats) -> Floats:
    """The change in a frame."""
    return np.asarray(np.gradient(values, axis=0)) if len(values) > 1 else np.zeros_like(values)


def runs_of(marks: Marks) -> list[slice]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return [slice(*pair) for pair in edges.reshape(-1, 2).tolist()]


def _windows(values: Floats, before: int, after: int) -> Floats:
    frames = np.arange(len(values))[:, None] + np.arange(-before, after + 1)
    return np.asarray(values[np.clip(frames, 0, len(values) - 1)])


def dilated(values: ArrayLike, before: float, after: float) -> Floats:
    """Each value spreads to so many frames before and after it, where it is the greatest."""
    return np.asarray(_windows(np.asarray(values, float), round(after), round(before)).max(axis=1))


def averaged(values: Floats, reach: float) -> Floats:
    """Under a bell. The first and last values are taken to go on past the ends."""
    bell = np.cos(np.arange(-int(reach), int(reach) + 1) * np.pi / (2 * reach)) ** 2
    return np.asarray(
        np.einsum("fw...,w->f...", _windows(values, int(reach), int(reach)), bell / bell.sum())
    )


def interpolated(values: Floats, times: Floats, at: Floats) -> Floats:
    """For [times, columns]. The first and last values are taken to go on past the ends."""
    return np.stack([np.interp(at, times, column) for column in values.T], axis=-1)


def delayed(values: Floats, span: float) -> Floats:
    frames = np.arange(len(values), dtype=float)
    return interpolated(values, frames, frames - span)


def faded(frames: Floats, span: ArrayLike, value: Floats, slope: Floats) -> Floats:
    """A value that leaves with a slope, and comes to rest at zero after a span."""
    shape = (-1, *[1] * (value.ndim - 1))
    spans, zero = np.reshape(span, shape), np.zeros(1)
    return hermite(np.minimum(frames.reshape(shape) / spans, 1), value, zero, slope * spans, zero)


def bridged(values: Floats, slopes: Floats, is_known: Marks, span: float) -> Floats:
    """The known values, and smooth curves between them which die away to zero in a long gap."""
    count, frames = len(values), np.arange(len(values), dtype=float)
    far = 2 * (count + span)
    before = np.maximum.accumulate(np.where(is_known, frames, -far))
    after = np.minimum.accumulate(np.where(is_known, frames, far)[::-1])[::-1]
    spans, total = np.clip(after - before, 1, max(span, 1)), np.zeros_like(values)
    for edges, sign in ((before, 1), (after, -1)):
        rows = np.clip(edges, 0, count - 1).astype(int)
        total += faded(np.abs(frames - edges), spans, values[rows], sign * slopes[rows])
    total[is_known] = values[is_known]
    return total


def nearness(marks: Marks, span: float) -> Floats:
    """1 on the marked frames, falling smoothly to 0 over a span."""
    return bridged(np.ones(len(marks)), np.zeros(len(marks)), marks, span)


def rate_limited(values: Floats, step: float, reach: float) -> Floats:
    """For [frames, columns]. A change of more than a step a frame is spread to both sides."""
    windows = _windows(values, int(reach), int(reach))
    slack = step * np.abs(np.arange(-int(reach), int(reach) + 1))[:, None]
    limited = ((windows + slack).min(axis=1) + (windows - slack).max(axis=1)) / 2
    weights = nearness(np.abs(limited - values).max(axis=1) > 1e-6, reach / 3)[:, None]
    return np.asarray(values + (averaged(limited, reach / 3) - values) * weights)


def latched(values: Marks, is_clear: Marks) -> Marks:
    """Hysteresis: each value is the last that was clear, or else the first."""
    return np.asarray(values[np.maximum.accumulate(np.arange(len(values)) * is_clear)])


def wrapped(degrees: Floats) -> Floats:
    """Between -180 and 180."""
    return np.asarray((degrees + 180) % 360 - 180)


def soft_clipped(values: Floats, low: Floats | float, high: Floats | float, knee: float) -> Floats:
    """A value slows to a stop from a knee's width inside a limit to as far outside it."""
    over, under = (np.maximum(each + knee, 0) for each in (values - high, low - values))
    cuts = [np.where(each < 2 * knee, each**2 / (4 * knee), each - knee) for each in (over, under)]
    return np.asarray(values - cuts[0] + cuts[1])


def noise(times: Floats, seed: int, period: float) -> Floats:
    """It wanders between about -1 and 1, over about a period, and never repeats."""
    rates, phases = np.random.default_rng(seed).uniform((0.5, 0), (1.6, 1), (5, 2)).T
    return np.asarray(np.sin(2 * np.pi * (times[:, None] * rates / period + phases)).sum(1) / 3)


def joined(tables: Iterable[Table]) -> Table:
    first, *others = tables
    return type(first)(*map(np.concatenate, zip(first, *others, strict=True)))


def taken(table: Table, rows: Integers | Marks | slice) -> Table:
    return type(table)(*(column[rows] for column in table))


def splined(values: Floats, places: Floats) -> Floats:
    """At indices that have fractions. Straight lines between frames would ripple the speed."""
    at = np.clip(places.astype(int), 0, len(values) - 1)
    before, left, right, after = (
        values[np.clip(at + shift, 0, len(values) - 1)] for shift in range(-1, 3)
    )
    shares = (places - at).reshape(-1, *[1] * (values.ndim - 1))
    return hermite(shares, left, right, (right - before) / 2, (after - left) / 2)
