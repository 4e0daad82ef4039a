"""Distances to the whole of a shape, and whether a point is inside it.

Exact queries build a cell for every 2 m, which suits a capsule that is close. A goal, a hazard or
a level's bounds is asked about from anywhere, so each has one float32 tree.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core import caches
from ..core.vectors import Floats, Vec3
from . import affine
from .cell import tree_of
from .mesh import Mesh, Piece
from .movers import Mover
from .results import Hit, Owner
from .triggers import faces_in_line, is_enclosed

DECIMALS = 4
"""Matrices that agree to so many places share a tree."""
_NOBODY = Owner("")


class SurfaceTree:
    def __init__(self, corners: Floats) -> None:
        points = corners.reshape(-1, 3)
        low, high = points.min(axis=0), points.max(axis=0)
        self.box, self._centre = (*low.tolist(), *high.tolist()), ((low + high) / 2).tolist()
        self._tree = tree_of(points - self._centre)

    def nearest(self, point: Sequence[float]) -> tuple[float, Vec3]:
        """The distance to the surface, and the point of it."""
        (x, y, z), (u, v, w) = point, self._centre
        found, _, _, distance = self._tree.find_nearest((x - u, y - v, z - w))
        return distance, (found[0] + u, found[1] + v, found[2] + w)

    def ray(self, origin: Vec3, direction: Vec3, length: float) -> Hit | None:
        (x, y, z), (u, v, w), (dx, dy, dz) = origin, self._centre, direction
        _, normal, _, away = self._tree.ray_cast((x - u, y - v, z - w), direction, length)
        if normal is None:
            return None
        is_back = normal[0] * dx + normal[1] * dy + normal[2] * dz > 0
        point = x + dx * away, y + dy * away, z + dz * away
        return Hit(away, point, tuple(-normal if is_back else normal), _NOBODY, is_back)

    def encloses(self, point: Sequence[float]) -> bool:
        (x, y, z), (x0, y0, z0, x1, y1, z1) = point, self.box
        is_in_box = x0 < x < x1 and y0 < y < y1 and z0 < z < z1
        return is_in_box and is_enclosed(faces_in_line(self, self.box, x, y), z)

    def gap(self, feet: Sequence[float], radius: float, height: float) -> tuple[float, Vec3]:
        """From a capsule to the surface, negative where they overlap, and the nearest point."""
        x, y, foot = feet[0], feet[1], feet[2] + radius
        length = height - 2 * radius
        count = math.ceil(length / radius) or 1
        _, point = min(self.nearest((x, y, foot + length * n / count)) for n in range(count + 1))
        distance, point = self.nearest((x, y, min(max(point[2], foot), foot + length)))
        return distance - radius, point


class Posed(NamedTuple):
    """A mover on one frame. Its tree serves for as long as it only travels and turns about Z."""

    tree: SurfaceTree
    cos: float
    sin: float
    origin: Vec3

    @classmethod
    def of(cls, mover: Mover) -> "Posed":
        cos, sin, linear = without_heading(np.reshape(mover.matrix, (1, 3, 4)))
        tree = tree_for(mover, tuple(linear[0].ravel().tolist()))
        return cls(tree, float(cos[0]), float(sin[0]), affine.origin_of(mover.matrix))

    def to_own(self, point: Vec3) -> Vec3:
        x, y, z = (at - origin for at, origin in zip(point, self.origin, strict=True))
        return x * self.cos + y * self.sin, y * self.cos - x * self.sin, z

    def to_world(self, point: Vec3) -> Vec3:
        (x, y, z), (u, v, w) = point, self.origin
        return u + x * self.cos - y * self.sin, v + y * self.cos + x * self.sin, w + z


def without_heading(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """For [frames, 3, 4]: the cosine and the sine of each heading, and the tilt and scale left."""
    is_upright = np.hypot(matrices[:, 0, 0], matrices[:, 1, 0]) < 1e-6
    x, y = np.where(is_upright[:, None], matrices[:, :2, 1], matrices[:, :2, 0]).T
    length = np.sqrt(x * x + y * y)
    cos, sin = np.where(length > 0, (x, y), [[1.0], [0.0]]) / np.where(length > 0, length, 1.0)
    first, second, third = matrices[:, 0, :3], matrices[:, 1, :3], matrices[:, 2, :3]
    c, s = cos[:, None], sin[:, None]
    linear = np.stack([first * c + second * s, second * c - first * s, third], axis=1)
    return cos, sin, linear.round(DECIMALS) + 0.0


def tree_for(mover: Mover, linear: tuple[float, ...]) -> SurfaceTree:
    """Of a mover's shape at the origin, under a 3×3 matrix."""
    return _tree(tuple((each.mesh, each.matrix.tobytes()) for each in mover.shape.pieces), linear)


@caches.of_the_file
@functools.lru_cache(maxsize=512)
def _tree(parts: tuple[tuple[Mesh, bytes], ...], linear: tuple[float, ...]) -> SurfaceTree:
    pieces = (Piece(_NOBODY, mesh, np.frombuffer(at).reshape(4, 4)) for mesh, at in parts)
    points = np.concatenate([each.all_corners() for each in pieces]).reshape(-1, 3)
    matrix = (*linear[:3], 0.0, *linear[3:6], 0.0, *linear[6:], 0.0)
    return SurfaceTree(affine.apply_to_all(matrix, points))
