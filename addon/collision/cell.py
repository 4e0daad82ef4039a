"""One cube of space, and the BVH trees of what is in it.

`mathutils` is float32, and its distances to long triangles are wrong by centimetres. So each cell
clips its triangles in float64 and builds its trees round its own centre.
"""

import math
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree
from numpy.typing import NDArray

from ..core import caches
from ..core.vectors import Floats, Integers, Vec3
from . import triangles
from .mesh import Piece
from .results import EVERYWHERE, Box, Owner

OVERLAP = 1e-3
"""Neighbouring cells share this much, so that no ray slips between them."""
TRIANGLE_BUDGET = 600_000
"""Built triangles to keep, about 150 MB. Past it the oldest cells are dropped."""
_CELL_COST = 40  # What a built cell costs when empty, in triangles.
_NO_FLOATS: Floats = np.empty((0, 4))
_NO_INTEGERS: Integers = np.empty(0, dtype=np.intp)

MOST_PLANES = 16
FEW_TRIANGLES = 100
"""A cell of a blockout has no more. Its floor is told from the rest, which spares most queries."""

Source = tuple[Piece, Integers]


class Floor(NamedTuple):
    """A level face that reaches right across its cell."""

    cell_z: float
    z: float
    """From the cell's centre."""
    owner: Owner


class Cell:
    """Holds every point of the level that is inside its cube. Built when a query first needs it."""

    def __init__(self, centre: Vec3, half: float, sources: list[Source], box: list[float]) -> None:
        self.x, self.y, self.z = centre
        self.half = half
        self.sources = sources
        self.key = (centre, half, *(piece.key for piece, _ in sources))
        self.x0, self.y0, self.z0, self.x1, self.y1, self.z1 = box
        self.drop()

    def drop(self) -> None:
        # The stubs for BVHTree's results are wrong, so the trees are left untyped.
        self.tree: Any = None
        self.corners = self.planes = self.edges = _NO_FLOATS
        self.labels = self.edge_labels = _NO_INTEGERS
        self.edge_low, self.edge_high = math.inf, -math.inf
        self.floor: Floor | None = None
        self.bounds_without_floor: Box = EVERYWHERE
        self._rest: Floats | None = None
        self._beyond: dict[tuple[float, ...], Box] = {}
        # Plain Python copies of what queries have met, since reading an array's row is slow.
        self.curtain_trees: dict[float, Any] = {}
        self.faces: dict[int, tuple[Vec3, float, Owner]] = {}
        self.rims: dict[int, tuple[float, float, float, float, float, float, Owner]] = {}

    def touches(self, x0: float, x1: float, y0: float, y1: float, z0: float, z1: float) -> bool:
        overlaps_in_plan = self.x0 <= x1 and self.x1 >= x0 and self.y0 <= y1 and self.y1 >= y0
        return overlaps_in_plan and self.z0 <= z1 and self.z1 >= z0

    def face(self, index: int) -> tuple[Vec3, float, Owner]:
        """The plane and the owner of one of the tree's triangles."""
        piece = self.sources[self.labels[index]][0]
        nx, ny, nz, offset = self.planes[index].tolist()
        if piece.is_mirrored:
            nx, ny, nz, offset = -nx, -ny, -nz, -offset
        self.faces[index] = ((nx, ny, nz), offset, piece.owner)
        return self.faces[index]

    def rim(self, index: int) -> tuple[float, float, float, float, float, float, Owner]:
        """The start, the run and the owner of the edge that a curtain's triangle hangs from."""
        (x, y, z), (to_x, to_y, to_z) = self.edges[index // 2].tolist()
        owner = self.sources[self.edge_labels[index // 2]][0].owner
        self.rims[index] = (x, y, z, to_x - x, to_y - y, to_z - z, owner)
        return self.rims[index]

    def bounds_beyond(self, nx: float, ny: float, front: float, top: float) -> Box:
        """The bounds of what is in front of an upright plane or over a top, but for the floor."""
        if self._rest is None:
            return EVERYWHERE
        if (key := (nx, ny, front, top)) not in self._beyond:
            x, y, z = self._rest.transpose(2, 0, 1)
            if len(self._beyond) >= MOST_PLANES:
                self._beyond.clear()
            self._beyond[key] = _box_of(self._rest[((x * nx + y * ny > front) | (z > top)).any(1)])
        return self._beyond[key]

    def build(self) -> None:
        """Make the tree, and shrink the bounds to the triangles. An empty cell gets no tree."""
        corners, labels = self._gather()
        self.planes, kept = triangles.planes(corners) if len(corners) else (_NO_FLOATS, labels)
        if not len(kept):
            self.x0, self.x1 = math.inf, -math.inf
            return
        corners, self.labels = corners[kept], labels[kept]
        centre, points = np.array([self.x, self.y, self.z]), corners.reshape(-1, 3)
        axes = np.ascontiguousarray(points.T)
        low = np.maximum(axes.min(axis=1), -self.half) + centre - OVERLAP
        high = np.minimum(axes.max(axis=1), self.half) + centre + OVERLAP
        self.x0, self.y0, self.z0 = np.maximum(low, (self.x0, self.y0, self.z0)).tolist()
        self.x1, self.y1, self.z1 = np.minimum(high, (self.x1, self.y1, self.z1)).tolist()
        self.tree, self.corners = tree_of(points), corners.astype(np.float32)

        self.edges, faces = self._outline(corners, self.planes)
        self.edge_labels = self.labels[faces]
        if len(self.edges):
            self.edge_low = float(self.edges[..., 2].min()) + self.z
            self.edge_high = float(self.edges[..., 2].max()) + self.z
        if len(corners) <= FEW_TRIANGLES:
            self._rest = corners[~self._find_floor(corners)] + centre
            self.bounds_without_floor = _box_of(self._rest)
        BUILT.add(self)

    def _outline(self, corners: Floats, planes: Floats) -> tuple[Floats, Integers]:
        edges, faces = triangles.outline(corners, planes)
        # An edge outside the cube is only where our share of a surface ends.
        near, far = np.minimum(edges[:, 0], edges[:, 1]), np.maximum(edges[:, 0], edges[:, 1])
        inside = ((near <= self.half + OVERLAP / 2) & (far >= -self.half - OVERLAP / 2)).all(axis=1)
        return edges[inside], faces[inside]

    def _find_floor(self, corners: Floats) -> NDArray[np.bool_]:
        """Gives which triangles it is."""
        planes, labels = self.planes, self.labels
        is_floor = (planes[:, 2] == 1) & (np.abs(planes[:, 3]) <= self.half)
        if is_floor.any():
            lowest = np.where(is_floor, planes[:, 3], np.inf).argmin()
            is_floor &= (planes[:, 3] == planes[lowest, 3]) & (labels == labels[lowest])
            own = corners[is_floor]
            edges = self.edges if is_floor.all() else self._outline(own, planes[is_floor])[0]
            # With no edge in the cube, it covers all of it, or passes it by.
            low, high = own[..., :2].min(axis=(0, 1)), own[..., :2].max(axis=(0, 1))
            if not len(edges) and max(low) <= -self.half and min(high) >= self.half:
                owner = self.sources[labels[lowest]][0].owner
                self.floor = Floor(self.z, float(planes[lowest, 3]), owner)
        return np.asarray(is_floor & bool(self.floor))

    def curtains(self, length: float) -> Any:
        """The outline, with each edge drawn down by `length` into two triangles.

        An upright segment of that length is as far from an edge as its lower end is from the
        edge's curtain, which makes the capsule's side a point query.
        """
        quads = np.concatenate([self.edges, self.edges - (0.0, 0.0, length)], axis=1)
        self.curtain_trees[length] = tree_of(quads[:, [0, 1, 3, 0, 3, 2]].reshape(-1, 3))
        return self.curtain_trees[length]

    def _gather(self) -> tuple[Floats, Integers]:
        parts = [piece.corners(runs) for piece, runs in self.sources]
        corners = np.concatenate(parts) - (self.x, self.y, self.z)
        labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        low, high = triangles.bounds(corners)
        reach = self.half + OVERLAP
        touching = np.maximum(low, -high).max(axis=1) <= reach
        if not touching.any():
            return corners[:0], labels[:0]
        # Clipping a triangle that only just sticks out would cost time and gain no precision.
        long = np.maximum(-low, high).max(axis=1) > 1.5 * self.half
        whole, cut = touching & ~long, touching & long
        clipped, clipped_labels = triangles.clip_to_cube(corners[cut], labels[cut], reach)
        corners = np.concatenate([corners[whole], clipped])
        return corners, np.concatenate([labels[whole], clipped_labels])


def _box_of(corners: Floats) -> Box:
    low, high = corners.min((0, 1), initial=np.inf), corners.max((0, 1), initial=-np.inf)
    return *(low - OVERLAP).tolist(), *(high + OVERLAP).tolist()


def tree_of(points: Floats) -> Any:
    # Tuples made by zip convert fastest, and the garbage collector soon stops tracking them.
    values, indices = iter(points.ravel().tolist()), iter(range(len(points)))
    vertices = list(zip(values, values, values, strict=True))
    faces = list(zip(indices, indices, indices, strict=True))
    return BVHTree.FromPolygons(vertices, faces, all_triangles=True)


class BuiltCells:
    """The cells that have trees, by content, so a level loaded again builds only its changes."""

    def __init__(self) -> None:
        self._cells: OrderedDict[tuple[object, ...], Cell] = OrderedDict()
        self.triangles = 0
        self.builds = 0
        """For the tests and the benchmark."""
        self.is_full = False

    def reuse(self, cell: Cell) -> Cell:
        return self._cells.get(cell.key, cell)

    def add(self, cell: Cell) -> None:
        if twin := self._cells.pop(cell.key, None):
            self._drop(twin)
        self._cells[cell.key] = cell
        self.triangles += _weight(cell)
        self.builds += 1
        self.is_full = self.triangles > TRIANGLE_BUDGET

    def trim(self) -> None:
        """Drop the oldest cells. Only between queries, since a query holds on to its own."""
        while self.triangles > TRIANGLE_BUDGET:
            self._drop(self._cells.popitem(last=False)[1])
        self.is_full = False

    def clear(self) -> None:
        while self._cells:
            self._drop(self._cells.popitem()[1])

    def _drop(self, cell: Cell) -> None:
        self.triangles -= _weight(cell)
        cell.drop()


def _weight(cell: Cell) -> int:
    return _CELL_COST + len(cell.planes) + 2 * len(cell.edges)


BUILT = caches.of_the_file(BuiltCells())
