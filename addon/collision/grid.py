"""Find the cells that a box touches, dividing space only where it is asked about."""

import itertools
import math
from collections.abc import Iterator, Sequence
from math import floor
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Integers, Vec3
from .affine import placed_boxes
from .cell import BUILT, OVERLAP, Cell
from .mesh import RUN_LENGTH, Mesh, Piece, z_order

CELL_SIZE = 2.0
"""At this size float32 distances to the thinnest triangles are good to 0.1 mm."""
BLOCK_CELLS = 8
"""A cell picks its runs from those of its block, which is this many cells wide."""
BUNDLE = 128
"""A block picks its runs from bundles of this many neighbours."""
SHIFT_XY, SHIFT_Z = 0.4173, 0.0719
"""Moves the cells' sides off round coordinates, where levels have their floors and walls."""
CROWDED_RUNS = 1536 // RUN_LENGTH
"""A cell with more is split in eight, so that building one takes a couple of milliseconds."""
SMALLEST_HALF = CELL_SIZE / 64
RECENT = 3
PAD = 0.45
"""The cells this near to each of the `RECENT` queries serve the next ones too. In a dense cave
that takes a third off the cost of finding cells."""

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
        self._first_runs = np.cumsum([0, *(len(piece.mesh.runs.low) for piece in self._pieces)])
        boxes = [np.empty((0, 6))]
        for mesh, group in by_mesh.items():
            matrices = np.array([piece.matrix for piece in group])
            placed = placed_boxes(mesh.runs.low, mesh.runs.high, matrices[:, None])
            boxes.append(placed.reshape(-1, 6))
        rows = np.concatenate(boxes)
        order = z_order(rows[:, :3] + rows[:, 3:]) if len(rows) > BUNDLE else np.arange(len(rows))
        self._runs = _Runs(order, np.ascontiguousarray(rows[order].T))
        starts, sides = np.arange(0, len(rows), BUNDLE), self._runs.boxes
        low = np.minimum.reduceat(sides[:3], starts, 1)
        high = np.maximum.reduceat(sides[3:], starts, 1)
        self._bundles = _Runs(starts, np.concatenate([low, high]))
        self._recent: list[tuple[float, float, float, float, float, float, list[Cell]]] = []
        self._blocks: dict[Index, _Runs] = {}
        self._cells: dict[Index, list[Cell]] = {}
        self._ranges: dict[tuple[int, ...], list[Cell]] = {}

    def bounds(self) -> tuple[Floats, Floats]:
        low, high = self._runs.boxes[:3], self._runs.boxes[3:]
        return low.min(axis=1) - OVERLAP, high.max(axis=1) + OVERLAP

    @property
    def run_boxes(self) -> Floats:
        """Six rows of bounds, the low ones first."""
        return self._runs.boxes

    def under(self, x0: float, y0: float, x1: float, y1: float) -> list[tuple[Piece, Integers]]:
        """The runs that may be in a rectangle, seen from above."""
        low_x, low_y, _, high_x, high_y, _ = self._runs.boxes
        chosen = (low_x <= x1) & (high_x >= x0) & (low_y <= y1) & (high_y >= y0)
        return self._sources(self._runs.numbers[chosen])

    def lowest_point(self) -> float:
        """The height of the lowest corner. A tilted run's box only bounds it, so runs are read."""
        lowest = math.inf
        for number in np.argsort(self._runs.boxes[2], kind="stable"):
            if self._runs.boxes[2, number] >= lowest - OVERLAP:
                break
            [(piece, runs)] = self._sources(self._runs.numbers[number : number + 1])
            lowest = min(lowest, float(piece.corners(runs)[..., 2].min()))
        return lowest

    def cells(self, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float) -> list[Cell]:
        """The cells with triangles in a box, built, and always in the same order."""
        if BUILT.is_full:
            BUILT.trim()
        for u0, u1, v0, v1, w0, w1, nearby in self._recent:  # noqa: B007
            if z1 <= w1 and w0 <= z0 and u0 <= x0 and x1 <= u1 and v0 <= y0 and y1 <= v1:
                break
        else:
            nearby = self._around(x0 - PAD, x1 + PAD, y0 - PAD, y1 + PAD, z0 - PAD, z1 + PAD)
        found = []
        for cell in nearby:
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

    def build_ahead(self, box: tuple[float, ...], eye: Vec3) -> Iterator[None]:
        """Build the cells in a box, nearest to a point first. Yields after each piece of work."""
        shifts = (SHIFT_XY, SHIFT_XY, SHIFT_Z)
        sides = zip(box[::2], box[1::2], shifts, strict=True)
        xs, ys, zs = (
            range(int((a + by) // CELL_SIZE), int((b + by) // CELL_SIZE) + 1) for a, b, by in sides
        )
        waiting = []
        for index in itertools.product(xs, ys, zs):
            is_new = index not in self._cells
            waiting += [
                cell for cell in self._at(index) if cell.tree is None and cell.touches(*box)
            ]
            if is_new:
                yield
        for cell in sorted(waiting, key=lambda cell: math.dist(eye, (cell.x, cell.y, cell.z))):
            if cell.tree is None and cell.touches(*box):
                cell.build()
                yield

    def _around(
        self, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float
    ) -> list[Cell]:
        """The cells that may touch a box, remembered for the queries that are about to follow."""
        key = (
            floor((x0 + SHIFT_XY) / CELL_SIZE),
            floor((x1 + SHIFT_XY) / CELL_SIZE),
            floor((y0 + SHIFT_XY) / CELL_SIZE),
            floor((y1 + SHIFT_XY) / CELL_SIZE),
            floor((z0 + SHIFT_Z) / CELL_SIZE),
            floor((z1 + SHIFT_Z) / CELL_SIZE),
        )
        in_range = self._ranges.get(key)
        nearby = [
            c
            for c in (self._in_range(key) if in_range is None else in_range)
            if c.z1 >= z0 and c.x0 <= x1 and c.x1 >= x0 and c.y0 <= y1 and c.y1 >= y0 and c.z0 <= z1
        ]
        self._recent = [(x0, x1, y0, y1, z0, z1, nearby), *self._recent[: RECENT - 1]]
        return nearby

    def _in_range(self, key: tuple[int, ...]) -> list[Cell]:
        if len(self._ranges) + len(self._cells) > 2 * REMEMBERED:
            self._ranges.clear()
            self._cells.clear()
            self._blocks.clear()
        xs, ys, zs = (range(key[i], key[i + 1] + 1) for i in (0, 2, 4))
        self._ranges[key] = [
            cell for index in itertools.product(xs, ys, zs) for cell in self._at(index)
        ]
        return self._ranges[key]

    def _at(self, index: Index) -> list[Cell]:
        cells = self._cells.get(index)
        if cells is None:
            runs = self._block(index)
            cells = self._cells[index] = self._divide(runs, _centre(index, 1), CELL_SIZE / 2)
        return cells

    def _block(self, cell: Index) -> _Runs:
        index = (cell[0] // BLOCK_CELLS, cell[1] // BLOCK_CELLS, cell[2] // BLOCK_CELLS)
        if index not in self._blocks:
            cube = _centre(index, BLOCK_CELLS), BLOCK_CELLS * CELL_SIZE / 2
            places = (self._bundles.touching(*cube).numbers[:, None] + np.arange(BUNDLE)).ravel()
            places = places[places < len(self._runs.numbers)]
            bundled = _Runs(self._runs.numbers[places], self._runs.boxes.take(places, axis=1))
            self._blocks[index] = bundled.touching(*cube)
        return self._blocks[index]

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
        numbers = np.sort(numbers)  # Or a cell's contents would depend on far-off objects.
        owners = np.searchsorted(self._first_runs, numbers, side="right") - 1
        local = numbers - self._first_runs[owners]
        return [(self._pieces[i], local[owners == i]) for i in dict.fromkeys(owners.tolist())]


def _centre(index: Index, cells: int) -> Vec3:
    x, y, z = ((i + 0.5) * cells * CELL_SIZE for i in index)
    return x - SHIFT_XY, y - SHIFT_XY, z - SHIFT_Z
