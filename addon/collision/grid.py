"""Find the cells that a box touches, dividing space only where it is asked about."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .cell import BUILT, OVERLAP, Cell
from .mesh import RUN_LENGTH, Mesh, Piece, placed_boxes
from .results import Floats, Integers, Vec3

CELL_SIZE = 2.0
"""At this size float32 distances to the thinnest triangles are good to 0.1 mm."""
BLOCK_SIZES = (8, 64)
"""In cells. A cell picks its runs from its block, and a block from the next larger."""
SHIFT_XY, SHIFT_Z = 0.4173, 0.0719
"""Moves the cells' sides off round coordinates, where levels have their floors and walls."""
CROWDED_RUNS = 1536 // RUN_LENGTH
"""A cell with more is split in eight, so that building one takes a couple of milliseconds."""
SMALLEST_HALF = CELL_SIZE / 64
REMEMBERED = 4096
"""Answers that each lookup table keeps."""

Index = tuple[int, int, int]


class _Runs(NamedTuple):
    """Some runs of triangles: their numbers, and six rows of bounds, the low ones first."""

    numbers: Integers
    boxes: Floats

    def touching(self, centre: Vec3, half: float) -> "_Runs":
        if not len(self.numbers):
            return self
        point, reach = np.array(centre)[:, None], half + OVERLAP
        near = (self.boxes[:3] <= point + reach) & (self.boxes[3:] >= point - reach)
        chosen = np.flatnonzero(near[0] & near[1] & near[2])
        return _Runs(self.numbers[chosen], self.boxes.take(chosen, axis=1))


class Grid:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        by_mesh: dict[Mesh, list[Piece]] = {}
        for piece in pieces:
            by_mesh.setdefault(piece.mesh, []).append(piece)
        self._pieces = [piece for group in by_mesh.values() for piece in group]
        self._first_runs = np.cumsum([0, *(len(piece.mesh.run_low) for piece in self._pieces)])
        boxes = [np.empty((0, 6))]
        for mesh, group in by_mesh.items():
            matrices = np.array([piece.matrix for piece in group])
            bounds = placed_boxes(mesh.run_low, mesh.run_high, matrices)
            boxes.append(np.concatenate(bounds, axis=2).reshape(-1, 6))
        rows = np.ascontiguousarray(np.concatenate(boxes).T)
        self._runs = _Runs(np.arange(rows.shape[1]), rows)
        self._blocks: dict[tuple[int, Index], _Runs] = {}
        self._cells: dict[Index, list[Cell]] = {}
        self._ranges: dict[tuple[float, ...], list[Cell]] = {}

    def bounds(self) -> tuple[Floats, Floats]:
        return self._runs.boxes[:3].min(axis=1) - OVERLAP, self._runs.boxes[3:].max(
            axis=1
        ) + OVERLAP

    def lowest_point(self) -> float:
        """The height of the lowest corner. A tilted run's box only bounds it, so runs are read."""
        lowest = math.inf
        for number in np.argsort(self._runs.boxes[2]):
            if self._runs.boxes[2, number] >= lowest - OVERLAP:
                break
            [(piece, runs)] = self._sources(np.array([number]))
            lowest = min(lowest, float(piece.corners(runs)[..., 2].min()))
        return lowest

    def cells(self, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float) -> list[Cell]:
        """The cells with triangles in a box, built, and always in the same order."""
        if BUILT.is_full:
            BUILT.trim()
        found = []
        for cell in self._candidates(x0, x1, y0, y1, z0, z1):
            # Cell.touches, written out: this is the hottest line of a tick.
            if (
                cell.z1 >= z0
                and cell.x0 <= x1
                and cell.x1 >= x0
                and cell.y0 <= y1
                and cell.y1 >= y0
                and cell.z0 <= z1
            ):
                if cell.tree is None:
                    # Building shrinks the bounds. Test again, so that no answer depends on when.
                    cell.build()
                    if not cell.touches(x0, x1, y0, y1, z0, z1):
                        continue
                found.append(cell)
        return found

    def _candidates(
        self, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float
    ) -> list[Cell]:
        key = (
            (x0 + SHIFT_XY) // CELL_SIZE,
            (x1 + SHIFT_XY) // CELL_SIZE,
            (y0 + SHIFT_XY) // CELL_SIZE,
            (y1 + SHIFT_XY) // CELL_SIZE,
            (z0 + SHIFT_Z) // CELL_SIZE,
            (z1 + SHIFT_Z) // CELL_SIZE,
        )
        cells = self._ranges.get(key)
        if cells is None:
            if len(self._ranges) + len(self._cells) > 2 * REMEMBERED:
                self._ranges.clear()
                self._cells.clear()
                self._blocks.clear()
            xs, ys, zs = (range(int(key[i]), int(key[i + 1]) + 1) for i in (0, 2, 4))
            indices = itertools.product(xs, ys, zs)
            cells = self._ranges[key] = [cell for index in indices for cell in self._at(index)]
        return cells

    def _at(self, index: Index) -> list[Cell]:
        cells = self._cells.get(index)
        if cells is None:
            runs = self._block(0, index)
            cells = self._cells[index] = self._divide(runs, _centre(index, 1), CELL_SIZE / 2)
        return cells

    def _block(self, rank: int, cell_index: Index) -> _Runs:
        if rank == len(BLOCK_SIZES):
            return self._runs
        size = BLOCK_SIZES[rank]
        index = (cell_index[0] // size, cell_index[1] // size, cell_index[2] // size)
        runs = self._blocks.get((rank, index))
        if runs is None:
            larger = self._block(rank + 1, cell_index)
            runs = larger.touching(_centre(index, size), size * CELL_SIZE / 2)
            self._blocks[rank, index] = runs
        return runs

    def _divide(self, around: _Runs, centre: Vec3, half: float) -> list[Cell]:
        runs = around.touching(centre, half)
        if not len(runs.numbers):
            return []
        low, high = runs.boxes[:3], runs.boxes[3:]
        if len(runs.numbers) > CROWDED_RUNS and half > SMALLEST_HALF:
            # Runs larger than the cell would turn up again in every part of it.
            small = (high - low).max(axis=0) < 2 * half
            if np.count_nonzero(small) > CROWDED_RUNS:
                parts = itertools.product(*((at - half / 2, at + half / 2) for at in centre))
                return [c for x, y, z in parts for c in self._divide(runs, (x, y, z), half / 2)]
        box = np.concatenate(
            [
                np.maximum(low.min(axis=1), np.subtract(centre, half)) - OVERLAP,
                np.minimum(high.max(axis=1), np.add(centre, half)) + OVERLAP,
            ]
        )
        return [BUILT.reuse(Cell(centre, half, self._sources(runs.numbers), box.tolist()))]

    def _sources(self, numbers: Integers) -> list[tuple[Piece, Integers]]:
        owners = np.searchsorted(self._first_runs, numbers, side="right") - 1
        local = numbers - self._first_runs[owners]
        return [(self._pieces[i], local[owners == i]) for i in dict.fromkeys(owners.tolist())]


def _centre(index: Index, cells: int) -> Vec3:
    x, y, z = ((i + 0.5) * cells * CELL_SIZE for i in index)
    return x - SHIFT_XY, y - SHIFT_XY, z - SHIFT_Z
