"""The keys of many channels as one array, which can be cut, retimed and joined all at once.

A table has a row for each key, in order of channel and then of frame. Its columns are all that
Blender keeps of a key, so a user's curve comes back from a table as it went in.
"""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..core.vectors import Floats, Integers
from .fit import CLOSEST_KEYS
from .keys import Interpolation, Keys
from .sampled_fit import Marks

Table = Floats

CHANNEL, FRAME, VALUE, INTERPOLATION, KEY_TYPE = 0, 1, 2, 9, 10
POINT, LEFT, RIGHT = slice(1, 3), slice(3, 5), slice(5, 7)
LEFT_TYPE, RIGHT_TYPE = 7, 8
FRAMES, VALUES = slice(1, 7, 2), slice(2, 7, 2)
"""Of the key and its two handles."""
WIDTH = 15
"""The last four columns are the easing and its three parameters."""

FREE, AUTO, VECTOR, ALIGNED, AUTO_CLAMPED = range(5)
"""The types of handle, numbered as Blender's are."""

NO_KEYS: Table = np.empty((0, WIDTH))

_CHANNEL_SPACING = 2.0**23
"""More than all of Blender's frames, so one number sorts by channel and frame."""


def table_of(curves: Mapping[int, Keys]) -> Table:
    """Handles are a third of the way along each span, which makes the Bézier a cubic in time."""
    if not curves:
        return NO_KEYS
    every, counts = curves.values(), [len(keys.frames) for keys in curves.values()]
    table = np.zeros((sum(counts), WIDTH))
    table[:, CHANNEL] = np.repeat(list(curves), counts)
    table[:, FRAMES] = np.concatenate([keys.frames for keys in every])[:, None]
    table[:, VALUES] = np.concatenate([keys.values for keys in every])[:, None]
    table[:, INTERPOLATION] = np.concatenate([keys.interpolation for keys in every])
    slopes = np.concatenate(
        [np.zeros((len(k.frames), 2)) if k.slopes is None else k.slopes for k in every]
    )
    before, after = _gaps(table)
    reaches = (
        np.column_stack([-np.where(before, before, after), np.where(after, after, before)]) / 3
    )
    table[:, [LEFT.start, RIGHT.start]] += reaches
    table[:, [LEFT.stop - 1, RIGHT.stop - 1]] += reaches * slopes
    is_smooth = np.isclose(slopes[:, 0], slopes[:, 1], 1e-9, 1e-12)
    is_fitted = np.repeat([keys.slopes is not None for keys in every], counts)
    types = np.where(is_fitted, np.where(is_smooth, ALIGNED, FREE), AUTO_CLAMPED)
    table[:, [LEFT_TYPE, RIGHT_TYPE]] = types[:, None]
    return merged([table])


def channels_in(table: Table) -> Integers:
    return np.asarray(np.unique(table[:, CHANNEL]), int)


def of_channels(table: Table, channels: ArrayLike, invert: bool = False) -> Table:
    return np.asarray(table[np.isin(table[:, CHANNEL], channels, invert=invert)])


def by_channel(table: Table) -> dict[int, Table]:
    channels, starts = np.unique(table[:, CHANNEL].astype(int), return_index=True)
    return dict(zip(channels.tolist(), np.split(table, starts[1:]), strict=False))


def within(table: Table, first: float, last: float) -> Marks:
    frames = table[:, FRAME]
    return np.asarray((frames > first - CLOSEST_KEYS) & (frames < last + CLOSEST_KEYS))


def merged(tables: Iterable[Table]) -> Table:
    """Where two have a key on one frame, the earlier leads into it and the later leads out."""
    table = np.concatenate([NO_KEYS, *tables])
    # Keys that are all but on one frame stay in the order of their tables.
    table = table[np.argsort(np.round(_order(table) / CLOSEST_KEYS), kind="stable")]
    twins = np.flatnonzero(np.diff(_order(table)) < CLOSEST_KEYS / 2)
    earlier, later = table[twins], table[twins + 1]
    table[twins + 1, LEFT] = earlier[:, LEFT] + later[:, POINT] - earlier[:, POINT]
    table[twins + 1, LEFT_TYPE] = table[twins + 1, RIGHT_TYPE] = FREE
    return np.delete(table, twins, axis=0)


def values_at(table: Table, channels: ArrayLike, frames: Floats) -> Floats:
    """[frames, channels], as Blender works them out. Each of the channels must have a key."""
    at, of = (each.ravel() for each in np.meshgrid(frames, channels, indexing="ij"))
    before, after = _neighbours(table, of, at)
    values = table[before, VALUE]
    some = np.flatnonzero((before != after) & (at > table[before, FRAME]))
    points, shares = _curves_at(table[before[some]], table[after[some]], at[some])
    values[some] = _subdivided(points[..., 1:], shares)[3][:, 0]
    return np.asarray(values.reshape(len(frames), np.size(channels)))


def cut(table: Table, channels: ArrayLike, frame: float) -> Table:
    """With a key on a frame of some of its channels, and with every curve as it was."""
    of = np.intersect1d(np.asarray(channels), table[:, CHANNEL])
    before, after = _neighbours(table, of, np.full(len(of), frame))
    is_new = np.abs(table[[before, after], FRAME] - frame).min(axis=0) >= CLOSEST_KEYS
    before, after, table = before[is_new], after[is_new], table.copy()
    new = table[before]
    new[:, FRAMES], new[:, VALUES] = frame + np.array([0, -1, 1]) / 3, new[:, VALUE, None]
    new[:, [LEFT_TYPE, RIGHT_TYPE, KEY_TYPE]] = ALIGNED, ALIGNED, 0

    inside = before != after
    points, shares = _curves_at(table[before[inside]], table[after[inside]], frame)
    _, leaving, left, point, right, arriving, _ = _subdivided(points, shares)
    new[inside, VALUE] = point[:, 1]
    is_bent = table[before[inside], INTERPOLATION] == Interpolation.BEZIER
    new[inside, LEFT], new[inside, RIGHT] = (
        np.where(is_bent[:, None], handle, point + np.array([side / 3, 0]))
        for handle, side in ((left, -1), (right, 1))
    )
    table[before[inside][is_bent], RIGHT] = leaving[is_bent]
    table[after[inside][is_bent], LEFT] = arriving[is_bent]

    # Past its ends a curve is flat, and a handle there had no effect.
    for side, is_past in (
        (RIGHT, table[before, FRAME] < frame),
        (LEFT, table[after, FRAME] > frame),
    ):
        ends = before[is_past & ~inside]
        is_bent = table[ends, side.stop - 1] != table[ends, VALUE]
        table[ends[is_bent, None], [LEFT_TYPE, RIGHT_TYPE]] = FREE
        table[ends, side.start] = (2 * table[ends, FRAME] + frame) / 3
        table[ends, side.stop - 1] = table[ends, VALUE]

    # Blender would work out an automatic handle anew from its new neighbour.
    cells = np.concatenate([before, after])[:, None], [LEFT_TYPE, RIGHT_TYPE]
    table[cells] = np.where(np.isin(table[cells], (FREE, VECTOR)), FREE, ALIGNED)
    return np.insert(table, np.searchsorted(_order(table), _order(new)), new, axis=0)


def part(table: Table, first: float, last: float) -> Table:
    """The keys that give its curves between two frames."""
    for frame, sign in ((first, -1), (last, 1)):
        if np.isfinite(frame):
            table = cut(table, table[sign * (table[:, FRAME] - frame) > 0, CHANNEL], frame)
    return np.asarray(table[within(table, first, last)])


def spliced(table: Table, first: float, last: float, new: Table) -> Table:
    """With new keys between two frames, where the two must meet."""
    before = of_channels(table, table[table[:, FRAME] < first, CHANNEL])
    after = of_channels(table, table[table[:, FRAME] > last, CHANNEL])
    before, after = (cut(each, each[:, CHANNEL], f) for each, f in ((before, first), (after, last)))
    new = cut(new, after[:, CHANNEL], last)
    return merged([part(before, -np.inf, first), new, part(after, last, np.inf)])


def retimed(table: Table, retiming: Callable[[Floats], Floats], stays_whole: bool = False) -> Table:
    """Each span keeps its shape. With `stays_whole`, a key that is on a whole frame stays so."""
    old, table = table, table.copy()
    exact = retiming(old[:, FRAME])
    is_whole = np.abs(exact - exact.round()) < 1e-3
    is_whole |= stays_whole & (old[:, FRAME] % 1 == 0)
    table[:, FRAME] = np.where(is_whole, exact.round(), exact)
    # Keys that would fall on one frame are left between frames, or Blender would merge them.
    crowded = np.flatnonzero(np.diff(_order(table)) < CLOSEST_KEYS)
    table[crowded, FRAME], table[crowded + 1, FRAME] = exact[crowded], exact[crowded + 1]
    spacing = np.arange(len(table)) * CLOSEST_KEYS
    table[:, FRAME] += np.maximum.accumulate(_order(table) - spacing) - (_order(table) - spacing)

    was, now = np.array(_gaps(old)), np.array(_gaps(table))
    scales = np.divide(now, was, out=np.ones(was.shape), where=was > 0)
    scales = np.where(was > 0, scales, scales[::-1])
    for side, scale in zip((LEFT, RIGHT), scales, strict=True):
        table[:, side.start] = table[:, FRAME] + (old[:, side.start] - old[:, FRAME]) * scale
    # Blender would bring two handles back into line, and bend both spans to do it.
    is_bent = (np.ptp(scales, axis=0) > 1e-3) & (table[:, LEFT.stop - 1] != table[:, VALUE])
    table[
        (is_bent & (table[:, LEFT_TYPE] == ALIGNED)).nonzero()[0][:, None], [LEFT_TYPE, RIGHT_TYPE]
    ] = FREE
    return table


def _order(table: Table) -> Floats:
    return np.asarray(table[:, CHANNEL] * _CHANNEL_SPACING + table[:, FRAME])


def _gaps(table: Table) -> tuple[Floats, Floats]:
    """The frames to the key before each and to the one after it, or 0 if there is none."""
    gaps = np.diff(table[:, FRAME], append=0) * (np.diff(table[:, CHANNEL], append=-1) == 0)
    return np.roll(gaps, 1), gaps


def _neighbours(table: Table, channels: Floats, frames: Floats) -> tuple[Integers, Integers]:
    """The rows of the keys round each frame. Past an end of its channel, both are that end's."""
    after = np.searchsorted(_order(table), channels * _CHANNEL_SPACING + frames, "right")
    first, stop = (np.searchsorted(table[:, CHANNEL], channels, side) for side in ("left", "right"))
    return np.clip(after - 1, first, stop - 1), np.clip(after, first, stop - 1)


def _curves_at(before: Table, after: Table, frames: Floats | float) -> tuple[Floats, Floats]:
    """The four points of each span as a Bézier, [4, spans, 2], and how far along it a frame is."""
    start, end, kinds = before[:, POINT], after[:, POINT].copy(), before[:, INTERPOLATION, None]
    is_held = kinds[:, 0] == Interpolation.CONSTANT
    end[is_held, 1] = start[is_held, 1]
    lengths, handles = end[:, :1] - start[:, :1], []
    for point, handle, sign in ((start, before[:, RIGHT], 1), (end, after[:, LEFT], -1)):
        reach = np.where(kinds == Interpolation.BEZIER, handle - point, sign * (end - start) / 3)
        # Blender shortens a handle that reaches past the next key.
        handles.append(point + reach * lengths / np.maximum(np.abs(reach[:, :1]), lengths))
    points, shares = np.array([start, *handles, end]), (frames - start[:, 0]) / lengths[:, 0]

    uneven = np.flatnonzero(np.ptp(np.diff(points[..., 0], axis=0), axis=0) > 1e-3)
    wanted, found = (start[:, 0] + shares * lengths[:, 0])[uneven], np.full(len(uneven), 0.5)
    for step in 0.5 ** np.arange(2, 26) if len(uneven) else ():
        found += step * np.sign(wanted - _subdivided(points[:, uneven, :1], found)[3][:, 0])
    shares[uneven] = found
    return points, shares


def _subdivided(points: Floats, shares: Floats) -> list[Floats]:
    """By de Casteljau's method: the seven points of the two halves."""
    levels = [points]
    for _ in range(3):
        levels.append(levels[-1][:-1] + np.diff(levels[-1], axis=0) * shares[:, None])
    return [*(level[0] for level in levels), *(level[-1] for level in levels[-2::-1])]
