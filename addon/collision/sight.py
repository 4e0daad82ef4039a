"""Long rays that need not be exact, for judging what is worth trying.

Exact queries build a small cell for every 2 m that they pass. A search's lines of sight go
everywhere, so they use a few large trees instead, which takes a seventh off a reach map.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers, Vec3
from .cell import Source, tree_of
from .grid import Grid
from .results import Hit

SQUARE, STRETCH = 16.0, 8.0
"""In metres. A tree holds half a stretch more on each side, so a stretch needs only one."""


class _Square(NamedTuple):
    tree: Any
    sources: list[Source]
    ends: Integers
    """Of each source's triangles."""


class Sight:
    def __init__(self, grid: Grid) -> None:
        self._grid, self._squares = grid, dict[tuple[int, int], _Square | None]()

    def ray(self, origin: Vec3, direction: Vec3, length: float) -> Hit | None:
        (x, y, z), (dx, dy, dz), travelled = origin, direction, 0.0
        longest = STRETCH / (math.hypot(dx, dy) or 1e-9)
        while travelled < length:
            stretch = min(longest, length - travelled)
            middle = travelled + stretch / 2
            index = int((x + dx * middle) // SQUARE), int((y + dy * middle) // SQUARE)
            if square := self._squares[index] if index in self._squares else self._build(index):
                u, v = x - index[0] * SQUARE, y - index[1] * SQUARE
                start = u + dx * travelled, v + dy * travelled, z + dz * travelled
                _, normal, face, away = square.tree.ray_cast(start, direction, stretch)
                if normal is not None:
                    piece = square.sources[square.ends.searchsorted(face, "right")][0]
                    (nx, ny, nz), away = normal, travelled + away
                    sign = -1 if nx * dx + ny * dy + nz * dz > 0 else 1
                    point, is_back = (x + dx * away, y + dy * away, z + dz * away), sign < 0
                    facing = sign * nx, sign * ny, sign * nz
                    return Hit(away, point, facing, piece.owner, is_back != piece.is_mirrored)
            travelled += stretch
        return None

    def are_blocked(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        """For many lines of [lines, 3], each shorter than `STRETCH`."""
        corners = np.floor((starts[:, :2] + ends[:, :2]) / 2 / SQUARE).astype(int)
        found, lengths = np.zeros(len(starts), bool), np.sqrt(((ends - starts) ** 2).sum(axis=1))
        for index in set(map(tuple, corners.tolist())):
            if square := self._squares[index] if index in self._squares else self._build(index):
                own = (corners == index).all(axis=1)
                origins = starts[own] - (index[0] * SQUARE, index[1] * SQUARE, 0)
                rays = (each.tolist() for each in (origins, (ends - starts)[own], lengths[own]))
                found[own] = [hit[0] is not None for hit in map(square.tree.ray_cast, *rays)]
        return found

    def _build(self, index: tuple[int, int]) -> _Square | None:
        x, y, pad, square = index[0] * SQUARE, index[1] * SQUARE, STRETCH / 2, None
        if sources := self._grid.under(x - pad, y - pad, x + SQUARE + pad, y + SQUARE + pad):
            parts = [piece.corners(runs) for piece, runs in sources]
            tree = tree_of(np.concatenate(parts).reshape(-1, 3) - (x, y, 0))
            square = _Square(tree, sources, np.cumsum([len(part) for part in parts]))
        self._squares[index] = square
        return square
