"""Everything that collides: what stands still, and what moves."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..errors import TraverseError
from .mesh import Piece
from .movers import Mover
from .results import Contact, Floats, Hit, Level, Owner, Vec2, Vec3
from .solid import LEVEL_NORMAL, Solid

Poses = Callable[[float], Floats]
"""The matrix of each mover on a scene frame."""


class World:
    """A level to run characters in. It has no clock: `at` gives its geometry on a scene frame."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        frame_rate: float = 24.0,
        first_frame: float = 1.0,
        moving: Sequence[Sequence[Piece]] = (),
        poses: Poses = lambda _frame: np.empty((0, 4, 4)),
    ) -> None:
        if not (moving or any(len(piece.mesh.triangles) for piece in pieces)):
            raise TraverseError("there is nothing to collide with: the scene has no visible faces")
        self.frame_rate = frame_rate
        self.first_frame = first_frame
        self.solid = Solid(pieces)
        self.pieces = pieces
        self.lowest = self.solid.grid.lowest_point()
        """Of what stands still."""
        self.poses = poses
        self.movers = [Mover(*pair) for pair in zip(moving, poses(first_frame), strict=True)]
        self.mover_numbers = {mover.key: number for number, mover in enumerate(self.movers)}
        bounds = np.array([(mover.low, mover.high) for mover in self.movers]).reshape(-1, 2, 3, 1)
        self.mover_centres = bounds.mean(axis=1)
        self.mover_extents = (bounds[:, 1] - bounds[:, 0]) / 2

    @property
    def contents(self) -> list[object]:
        """Equal for worlds in which the same things stand still in the same places."""
        return [piece.key for piece in self.pieces]

    def at(self, frame: float) -> Level:
        return Moment(self, frame) if self.movers else self.solid

    def frozen(self, frame: float) -> "World":
        """This world with its movers standing still where they are on a frame."""
        if not self.movers:
            return self
        pairs = zip(self.movers, self.poses(frame), strict=True)
        stopped = [
            Piece(Owner(p.owner.name), p.mesh, matrix @ p.matrix)
            for mover, matrix in pairs
            for p in mover.pieces
        ]
        return World([*self.pieces, *stopped], self.frame_rate, self.first_frame)

    def lowest_in(self, level: Level) -> float:
        return level.lowest if isinstance(level, Moment) else self.lowest


class Moment:
    """The `Level` of a world with movers, on one frame."""

    def __init__(self, world: World, frame: float) -> None:
        self.world, self.frame = world, frame
        self.matrices = world.poses(frame)
        linear = self.matrices[:, :3, :3]
        centres = (linear @ world.mover_centres)[:, :, 0] + self.matrices[:, :3, 3]
        extents = (np.abs(linear) @ world.mover_extents)[:, :, 0]
        self.boxes: list[list[float]] = np.hstack([centres - extents, centres + extents]).tolist()
        """The low and high corners of each mover."""
        self.lowest = min(world.lowest, *(box[2] for box in self.boxes))
        self._posed: dict[int, Level] = {}

    def contacts(
        self, x: float, y: float, z: float, radius: float, height: float, margin: float
    ) -> list[Contact]:
        found = self.world.solid.contacts(x, y, z, radius, height, margin)
        reach = radius + margin
        corners = (x - reach, y - reach, z - margin), (x + reach, y + reach, z + height + margin)
        for level in self._between(*corners):
            if more := level.contacts(x, y, z, radius, height, margin):
                found = sorted(found + more, key=_head_first)
        return found

    def ray(self, origin: Vec3, direction: Vec3, length: float) -> Hit | None:
        nearest = self.world.solid.ray(origin, direction, length)
        x, y, z = (at + along * length for at, along in zip(origin, direction, strict=True))
        for level in self._between(origin, (x, y, z)):
            nearest = (
                level.ray(origin, direction, nearest.distance if nearest else length) or nearest
            )
        return nearest

    def look_ahead(
        self, origin: Vec3, direction: Vec2, length: float, low: float, high: float
    ) -> tuple[Hit | None, float]:
        (x, y, z), (dx, dy) = origin, direction
        wall, edge = self.world.solid.look_ahead(origin, direction, length, low, high)
        for level in self._between(
            (x, y, min(z, low)), (x + dx * length, y + dy * length, max(z, high))
        ):
            hit, distance = level.look_ahead(origin, direction, length, low, high)
            wall = hit if hit and (wall is None or hit.distance < wall.distance) else wall
            edge = min(edge, distance)
        return wall, edge

    def _between(self, a: Vec3, b: Vec3) -> Iterator[Level]:
        """The movers whose boxes touch the box between two corners."""
        (x0, x1), (y0, y1), (z0, z1) = map(sorted, zip(a, b, strict=True))
        for number, (u0, v0, w0, u1, v1, w1) in enumerate(self.boxes):
            if u0 <= x1 and u1 >= x0 and v0 <= y1 and v1 >= y0 and w0 <= z1 and w1 >= z0:
                if number not in self._posed:
                    self._posed[number] = self.world.movers[number].posed(self.matrices[number])
                yield self._posed[number]


def _head_first(contact: Contact) -> tuple[bool, float]:
    """The order in which one solid gives its contacts: the last is the nearest underfoot."""
    is_underfoot = contact.normal[2] > LEVEL_NORMAL
    return is_underfoot, -contact.gap if is_underfoot else -contact.point[2]
