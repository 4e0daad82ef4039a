"""Triangle meshes, sorted so that the part near a place can be found without reading the rest."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.vectors import Floats, Integers
from . import affine
from .results import Owner

RUN_LENGTH = 32
"""Triangles that share one bounding box. Fewer would tighten the boxes, but multiply them."""
_CURVE_BITS = 21  # Three axes fill a 64-bit key.
_SPREAD_STEPS = (
    (32, 0x1F00000000FFFF),
    (16, 0x1F0000FF0000FF),
    (8, 0x100F00F00F00F00F),
    (4, 0x10C30C30C30C30C3),
    (2, 0x1249249249249249),
)


class Runs(NamedTuple):
    """A mesh's triangles in order, and the bounds of each run of them."""

    triangles: NDArray[Any]
    low: Floats
    high: Floats


class Mesh:
    """Triangles in an object's own space. Any number of pieces can share one."""

    def __init__(
        self, vertices: NDArray[Any], triangles: NDArray[Any], topology: object = None
    ) -> None:
        """`topology` is equal for two shapes of one mesh, whose vertices go by the same numbers."""
        finite = np.isfinite(vertices)
        if not finite.all():
            triangles = triangles[finite.all(axis=1)[triangles].all(axis=1)]
            vertices, topology = np.where(finite, vertices, 0), None
        self.vertices, self.triangles, self.topology = vertices, triangles, topology
        self.identity = object()
        """Stands for the mesh in cache keys, which must not keep its arrays alive."""

    @functools.cached_property
    def bounds(self) -> Floats:
        axes = np.ascontiguousarray(self.vertices.T)
        return np.concatenate([axes.min(axis=1), axes.max(axis=1)], dtype=float)

    @functools.cached_property
    def runs(self) -> Runs:
        """Sorted when first needed, since most shapes of a deforming mesh are never touched."""
        triangles = self.triangles
        a, b, c = (self.vertices.take(triangles[:, corner], axis=0) for corner in range(3))
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        if len(triangles) > RUN_LENGTH:
            order = z_order(low / 2 + high / 2)
            triangles, low, high = (rows.take(order, axis=0) for rows in (triangles, low, high))
        starts = np.arange(0, len(triangles), RUN_LENGTH)
        low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
        return Runs(triangles, low.astype(float), high.astype(float))

    def corners(self, runs: Integers) -> Floats:
        """The triangles of some runs, as an array of triangle, corner and axis."""
        rows = (runs[:, None] * RUN_LENGTH + np.arange(RUN_LENGTH)).ravel()
        triangles = self.runs.triangles.take(rows[rows < len(self.triangles)], axis=0)
        return np.asarray(self.vertices.take(triangles, axis=0), dtype=float)


@dataclass(eq=False)
class Piece:
    """A mesh placed in the world by a 4×4 matrix."""

    owner: Owner
    mesh: Mesh
    matrix: Floats = field(default_factory=lambda: np.eye(4))

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for pieces that collide alike."""
        return self.owner, self.mesh.identity, self.matrix.tobytes()

    @functools.cached_property
    def is_mirrored(self) -> bool:
        return affine.determinant(affine.from_array(self.matrix)) < 0

    def corners(self, runs: Integers) -> Floats:
        points = self.mesh.corners(runs).reshape(-1, 3)
        return affine.apply_to_all(affine.from_array(self.matrix), points).reshape(-1, 3, 3)

    def all_corners(self) -> Floats:
        return self.corners(np.arange(len(self.mesh.runs.low)))


def boxes_of(pieces: Iterable[Piece]) -> Floats:
    rows = np.reshape([(*each.mesh.bounds, *each.matrix.ravel()) for each in pieces], (-1, 22))
    return affine.placed_boxes(rows[:, :3], rows[:, 3:6], rows[:, 6:].reshape(-1, 4, 4))


def z_order(points: NDArray[Any]) -> Integers:
    """An order in which neighbours in space are mostly neighbours in the list."""
    axes = np.ascontiguousarray(points.T, dtype=float)
    axes -= axes.min(axis=1, keepdims=True)
    bits = (axes * ((2**_CURVE_BITS - 1) / (axes.max() or 1.0))).astype(np.int64)
    for shift, mask in _SPREAD_STEPS:
        bits |= bits << shift
        bits &= mask
    # NumPy's default sort leaves ties in an order that depends on the processor.
    return np.argsort(bits[0] | bits[1] << 1 | bits[2] << 2, kind="stable")
