"""Things that move or change shape, each as it is on one frame, and queries against them."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..core.vectors import Floats, Vec2, Vec3
from . import affine
from .affine import Affine
from .cell import OVERLAP
from .mesh import Piece, boxes_of
from .results import Box, Contact, Hit, Level, Spheres, box_around
from .solid import Solid

UPRIGHT = 1e-6
"""A matrix this near to a turn about Z is one: float32 rounding is a tenth of it."""


class Shape:
    """Pieces that share one motion. Their matrices are relative to the mover's."""

    def __init__(self, pieces: Sequence[Piece], reference: Affine) -> None:
        """Its trees are built for the pose `reference`."""
        self.pieces, self._reference = pieces, reference
        self.bounds = bounds_of(pieces)
        self._solid_at = functools.lru_cache(maxsize=3)(functools.partial(_solid, pieces))

    @functools.cached_property
    def parts(self) -> "list[Shape]":
        """A shape for each piece."""
        return [Shape([piece], self._reference) for piece in self.pieces]

    def posed(self, matrix: Affine) -> Level:
        """Trees serve as long as the mover only travels and turns about Z.

        Tilting or scaling changes which edges the capsule's side can meet, so then the few cells
        near the capsule are built again for each pose.
        """
        if change := affine.change_between(self._reference, matrix):
            a, b, c, _, d, e, f, _, g, h, i, _ = change
            if max(map(abs, (a - e, b + d, a * a + d * d - 1, c, f, g, h, i - 1))) < UPRIGHT:
                # Turn about the mover's own origin, so that rounding does not grow with distance.
                pivots = affine.origin_of(self._reference), affine.origin_of(matrix)
                length = math.hypot(a, d)
                return _Turned(self._solid_at(self._reference), a / length, d / length, *pivots)
        return self._solid_at(matrix)


class Mover(NamedTuple):
    key: str
    """The same on every frame."""
    name: str
    shape: Shape
    matrix: Affine
    box: Box
    deforms: bool = False
    """Its mesh is not the one that it has on the first frame."""

    def to_world(self, point: Vec3) -> Vec3:
        return affine.apply(affine.with_three_axes(self.matrix), point)


class ReadingCost(NamedTuple):
    """Of reading a mover on one frame."""

    name: str
    ticks: float
    """In plain ticks of 0.1 ms."""
    memory: float
    """The share that it takes of what is kept of earlier frames."""


class Timing(NamedTuple):
    """What an object's animation says of when it moves. It is in frames."""

    last: float = -math.inf
    """After this it stands still or repeats itself, as far as its keys tell."""
    cycles: tuple[float, ...] = ()
    is_open: bool = False
    """A driver, a script or the like may move it at any time."""
    is_simulated: bool = False


class Movers(Protocol):
    """All that moves in a level. A frame's answer never depends on what was asked before."""

    names: frozenset[str]
    roles: frozenset[str]
    """All that any of them may have."""

    def within(self, frame: float, box: Box) -> list[Mover]:
        """Those whose boxes touch a box, in order of their keys."""

    def find(self, frame: float, key: str) -> Mover | None:
        """One, wherever it is, unless it is not there on that frame."""

    def prefetch(self, frames: Sequence[float], box: Box) -> None:
        """Get ready for questions that are about to come one at a time."""

    def costs(self, frame: float, box: Box) -> list[ReadingCost]:
        """Of those that `within` reads if it remembers nothing. They are counted, not timed."""

    def timings(self) -> dict[str, Timing]:
        """By name."""

    def fingerprint(self) -> object:
        """Changes when their animation is edited."""


def bounds_of(pieces: Sequence[Piece]) -> Floats:
    """The low and high corners, side by side, of the box round some pieces."""
    boxes = boxes_of(pieces)
    return np.concatenate([boxes[:, :3].min(axis=0) - OVERLAP, boxes[:, 3:].max(axis=0) + OVERLAP])


def stopped(movers: Sequence[Mover]) -> list[Piece]:
    """Their pieces in the world, as things that stand still."""
    return [
        Piece(piece.owner._replace(mover=""), piece.mesh, piece.matrix)
        for mover in movers
        for piece in _placed(mover.shape.pieces, mover.matrix)
    ]


def _placed(pieces: Sequence[Piece], matrix: Affine) -> list[Piece]:
    return [
        Piece(p.owner, p.mesh, affine.to_array(affine.product(matrix, affine.from_array(p.matrix))))
        for p in pieces
    ]


def _solid(pieces: Sequence[Piece], matrix: Affine) -> Solid:
    return Solid(_placed(pieces, matrix))


class _Turned:
    """A solid that has been turned about Z and moved."""

    def __init__(self, solid: Solid, cos: float, sin: float, source: Vec3, target: Vec3) -> None:
        self._solid, self._source, self._target = solid, source, target
        self._cos, self._sin = cos, sin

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

    def triangles_near(self, spheres: Spheres, box: Box) -> list[Floats]:
        turn = np.array([[self._cos, self._sin, 0], [-self._sin, self._cos, 0], [0, 0, 1]])
        own = [(*self._in((x, y, z)), radius) for x, y, z, radius in spheres]
        x, y, z = np.mean([box[:3], box[3:]], axis=0).tolist()
        around = box_around(self._in((x, y, z)), math.dist(box[:3], box[3:]) / 2)
        found = self._solid.triangles_near(own, around)
        return [(corners - self._source) @ turn + self._target for corners in found]

    def is_bare_ledge(self, box: Box, lip: Vec3, normal: Vec3) -> bool:
        return False

    def _hit_out(self, hit: Hit | None) -> Hit | None:
        return hit and hit._replace(point=self._out(hit.point), normal=self._turn(hit.normal, 1))

    def _turn(self, vector: Vec3, sign: int) -> Vec3:
        x, y, z = vector
        return x * self._cos - y * self._sin * sign, y * self._cos + x * self._sin * sign, z

    def _in(self, point: Vec3) -> Vec3:
        return self._carry(point, self._target, -1, self._source)

    def _out(self, point: Vec3) -> Vec3:
        return self._carry(point, self._source, 1, self._target)

    def _carry(self, point: Vec3, old: Vec3, sign: int, new: Vec3) -> Vec3:
        x, y, z = self._turn((point[0] - old[0], point[1] - old[1], point[2] - old[2]), sign)
        return x + new[0], y + new[1], z + new[2]
