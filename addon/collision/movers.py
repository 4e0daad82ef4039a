"""Queries against geometry that moves as a whole."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from .mesh import Piece
from .results import Contact, Floats, Hit, Level, Vec2, Vec3
from .solid import Solid

UPRIGHT = 1e-6
"""A matrix this near to a turn about Z is one: float32 rounding is a tenth of it."""
SINGULAR = 1e-18


class Mover:
    """Pieces that share one motion. Their matrices are relative to the mover's."""

    def __init__(self, pieces: Sequence[Piece], reference: Floats) -> None:
        self.key, self.name = pieces[0].owner.mover, pieces[0].owner.name
        self.pieces, self._reference = pieces, reference
        self.low, self.high = Solid(pieces).grid.bounds()
        self._solid_at = functools.lru_cache(maxsize=3)(self._build)

    def posed(self, matrix: Floats) -> Level:
        """Trees serve as long as the mover only travels and turns about Z.

        Tilting or scaling changes which edges the capsule's side can meet, so then the few cells
        near the capsule are built again for each pose.
        """
        change = change_between(self._reference, matrix)
        if change is not None:
            (a, b, c), (d, e, f), (g, h, i) = change[:3, :3].tolist()
            if max(map(abs, (a - e, b + d, a * a + d * d - 1, c, f, g, h, i - 1))) < UPRIGHT:
                # Turn about the mover's own origin, so that rounding does not grow with distance.
                pivots = self._reference[:3, 3].tolist(), matrix[:3, 3].tolist()
                return _Turned(self._solid_at(self._reference.tobytes()), math.atan2(d, a), *pivots)
        return self._solid_at(matrix.tobytes())

    def _build(self, matrix_bytes: bytes) -> Solid:
        matrix = np.frombuffer(matrix_bytes).reshape(4, 4)
        return Solid([Piece(p.owner, p.mesh, matrix @ p.matrix) for p in self.pieces])


def change_between(before: Floats, after: Floats) -> Floats | None:
    """The matrix that takes each point of a mover from one pose to another, if there is one."""
    before, after = _with_three_axes(before), _with_three_axes(after)
    if min(abs(np.linalg.det(before)), abs(np.linalg.det(after))) < SINGULAR:
        return None
    change: Floats = after @ np.linalg.inv(before)
    return change


def _with_three_axes(matrix: Floats) -> Floats:
    """A plane that was flattened by a scale of zero still has a well-defined motion."""
    for axis, length in enumerate(np.abs(matrix[:3, :3]).sum(axis=0).tolist()):
        if not length:
            matrix = matrix.copy()
            matrix[:3, axis] = np.cross(matrix[:3, (axis + 1) % 3], matrix[:3, (axis + 2) % 3])
    return matrix


class _Turned:
    """A solid that has been turned about Z and moved."""

    def __init__(
        self, solid: Solid, angle: float, source: list[float], target: list[float]
    ) -> None:
        self._solid, self._source, self._target = solid, source, target
        self._cos, self._sin = math.cos(angle), math.sin(angle)

    def contacts(
        self, x: float, y: float, z: float, radius: float, height: float, margin: float
    ) -> list[Contact]:
        return [
            Contact(gap, self._turn(normal, 1), self._out(point), on_face, owner)
            for gap, normal, point, on_face, owner in self._solid.contacts(
                *self._in((x, y, z)), radius, height, margin
            )
        ]

    def ray(self, origin: Vec3, direction: Vec3, length: float) -> Hit | None:
        return self._hit_out(self._solid.ray(self._in(origin), self._turn(direction, -1), length))

    def look_ahead(
        self, origin: Vec3, direction: Vec2, length: float, low: float, high: float
    ) -> tuple[Hit | None, float]:
        inner, rise = self._turn((*direction, 0.0), -1)[:2], self._target[2] - self._source[2]
        hit, edge = self._solid.look_ahead(self._in(origin), inner, length, low - rise, high - rise)
        return self._hit_out(hit), edge

    def _hit_out(self, hit: Hit | None) -> Hit | None:
        return hit and hit._replace(point=self._out(hit.point), normal=self._turn(hit.normal, 1))

    def _turn(self, vector: Vec3, sign: int) -> Vec3:
        x, y, z = vector
        return x * self._cos - y * self._sin * sign, y * self._cos + x * self._sin * sign, z

    def _in(self, point: Vec3) -> Vec3:
        return self._carry(point, self._target, -1, self._source)

    def _out(self, point: Vec3) -> Vec3:
        return self._carry(point, self._source, 1, self._target)

    def _carry(self, point: Vec3, old: list[float], sign: int, new: list[float]) -> Vec3:
        x, y, z = self._turn((point[0] - old[0], point[1] - old[1], point[2] - old[2]), sign)
        return x + new[0], y + new[1], z + new[2]
