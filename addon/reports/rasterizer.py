"""Triangles as pixels, in NumPy, so that a picture needs no GPU."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers

WIDTH, HEIGHT = 880, 480
FRAGMENTS_AT_ONCE = 1_000_000


class Fragments(NamedTuple):
    """Each is one pixel of one triangle. Pixels are numbered along the rows, from the top."""

    face: Integers
    pixel: Integers
    depth: Floats
    """In pixels, towards the eye."""
    height: Floats
    """In metres."""

    def only(self, chosen: NDArray[np.bool_] | Integers) -> "Fragments":
        return Fragments(*(each[chosen] for each in self))  # type: ignore[arg-type]


class DepthBuffer:
    """The nearest fragment of each pixel. Face 0 stands for the sky."""

    def __init__(self) -> None:
        self.faces = np.zeros(WIDTH * HEIGHT, np.intp)
        self.depths, self.heights = np.full((2, WIDTH * HEIGHT), -1e9)

    def draw(self, fragments: Fragments) -> None:
        nearer = fragments.only(fragments.depth > self.depths[fragments.pixel])
        # Of those that go to one pixel, the last is kept.
        face, pixel, depth, height = nearer.only(np.argsort(nearer.depth, kind="stable"))
        self.faces[pixel], self.depths[pixel], self.heights[pixel] = face, depth, height


def fragments_of(corners: Floats, heights: Floats, top: float) -> Iterator[Fragments]:
    """In batches, less all that is over `top`.

    `corners` is [faces, 3, 3] in pixels, and `heights` is [faces, 3] in metres.
    """
    limits = (WIDTH, HEIGHT)
    low = np.clip(np.ceil(corners[..., :2].min(axis=1)), 0, limits).astype(np.intp)
    sizes = np.clip(np.floor(corners[..., :2].max(axis=1)) + 1, 0, limits).astype(np.intp) - low
    (ax, ay), (bx, by) = ((corners[:, n, :2] - corners[:, 0, :2]).T for n in (1, 2))
    areas = ax * by - ay * bx
    counts = np.maximum(sizes, 0).prod(axis=1) * (areas != 0) * (heights.min(axis=1) <= top)
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // FRAGMENTS_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(corners)), cuts):
        each = counts[batch]
        face = np.repeat(batch, each)
        rows, columns = np.divmod(
            np.arange(len(face)) - np.repeat(np.cumsum(each) - each, each), sizes[face, 0]
        )
        x, y = low[face, 0] + columns, low[face, 1] + rows
        dx, dy = x - corners[face, 0, 0], y - corners[face, 0, 1]
        u, v = (
            (dx * by[face] - dy * bx[face]) / areas[face],
            (ax[face] * dy - ay[face] * dx) / areas[face],
        )
        inside = np.flatnonzero((u >= 0) & (v >= 0) & (u + v <= 1 + 1e-9))
        weights = np.column_stack([1 - u[inside] - v[inside], u[inside], v[inside]])
        face, pixel = face[inside], (y * WIDTH + x)[inside]
        depth, height = (
            (weights * values).sum(axis=1) for values in (corners[face, :, 2], heights[face])
        )
        yield Fragments(face, pixel, depth, height).only(height <= top)
