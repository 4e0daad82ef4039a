"""A reach map as a picture from above. Floors that lie under others get panels of their own."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..analysis.changes import SAME, Change, coloured
from ..analysis.reach import NOT_REACHED, ReachMap, Spot
from ..core.vectors import Floats

GROUND, INK, TRAP = (244, 245, 247), (20, 22, 26), (200, 20, 20)
START = (10, 88, 214)
MOST_PANELS = 3
WIDTH = 1500
MARGIN = 16
LETTER_HEIGHT = 22

Pixels = NDArray[np.uint8]
Lettering = Callable[[str, int], Floats]
"""Gives how much of each pixel some words cover, in a line of a height."""


def picture_of(reach: ReachMap, lettering: Lettering, change: Change | None = None) -> Pixels:
    """Rows from the top, of red, green and blue. +Y is up, and higher ground is lighter."""
    spots, colors = coloured(reach, change)
    stacks: dict[tuple[int, int], list[Spot]] = {}
    # What is reached matters most, so it is never the one that is pushed under.
    for spot in sorted(
        spots, key=lambda s: (s.kind in (NOT_REACHED, SAME), s.kind == NOT_REACHED, -s.position[2])
    ):
        stacks.setdefault(spot.column, []).append(spot)
    columns = np.array(list(stacks))
    low, size = columns.min(axis=0), np.ptp(columns, axis=0) + 1
    count = min(
        MOST_PANELS,
        max(1, *(sum(s.kind != NOT_REACHED for s in stack) for stack in stacks.values())),
    )
    is_wide = size[0] > 1.5 * size[1]
    scale = int(np.clip(WIDTH // max(size[0] * (1 if is_wide else count), size[1]), 1, 24))
    heights = [spot.position[2] for spot in spots]
    floor, span = min(heights), max(heights) - min(heights) or 1.0

    panels, start = [], min(reach.places, key=lambda spot: math.dist(spot.position, reach.start))
    for depth in range(count):
        panel = np.full((size[1] * scale, size[0] * scale, 3), GROUND, np.uint8)
        for column, stack in stacks.items():
            if depth < len(stack):
                spot, (x, y) = stack[depth], (column - low) * scale
                color = np.multiply(
                    colors[spot.kind], 0.7 + 0.3 * (spot.position[2] - floor) / span
                )
                _fill(panel, x, y, scale, tuple(color), spot.is_trap)
        x, y = (np.array(start.column) - low) * scale + scale // 2
        panel[max(0, y - 5) : y + 6, max(0, x - 5) : x + 6] = START
        panels.append(_framed(panel[::-1]))
    return _stacked(
        [_stacked(panels, across=not is_wide), _legend(colors, lettering)], across=False
    )


def _fill(
    pixels: Pixels, x: int, y: int, size: int, color: tuple[float, ...], hatched: bool
) -> None:
    patch = pixels[y : y + size, x : x + size]
    patch[:] = color
    if hatched:
        patch[np.add.outer(np.arange(y, y + size), np.arange(x, x + size)) % 8 < 3] = TRAP


def _legend(colors: dict[str, tuple[int, int, int]], lettering: Lettering) -> Pixels:
    entries = []
    for name, color in (colors | {"trap": next(iter(colors.values())), "start": START}).items():
        words = lettering(name.replace("_", " ").capitalize(), LETTER_HEIGHT)
        cover = np.pad(words, [(0, 0), (LETTER_HEIGHT + MARGIN // 2, 0)])[..., None]
        entry = (cover * INK + (1 - cover) * GROUND).astype(np.uint8)
        _fill(entry, 0, 0, LETTER_HEIGHT, color, name == "trap")
        entries.append(_framed(entry))
    return _stacked(entries, across=True)


def _framed(pixels: Pixels) -> Pixels:
    framed = np.full((len(pixels) + 2 * MARGIN, pixels.shape[1] + 2 * MARGIN, 3), GROUND, np.uint8)
    framed[MARGIN:-MARGIN, MARGIN:-MARGIN] = pixels
    return framed


def _stacked(parts: list[Pixels], across: bool) -> Pixels:
    if across:
        return _stacked([part.transpose(1, 0, 2) for part in parts], False).transpose(1, 0, 2)
    whole = np.full(
        (sum(map(len, parts)), max(part.shape[1] for part in parts), 3), GROUND, np.uint8
    )
    for part, end in zip(parts, np.cumsum([len(part) for part in parts]), strict=True):
        whole[end - len(part) : end, : part.shape[1]] = part
    return whole
