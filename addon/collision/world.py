"""Everything that collides: what stands still, and what moves."""

import math
from collections.abc import Iterator, Sequence

from ..core.errors import TraverseError
from ..core.vectors import Floats, Vec2, Vec3, fixed
from . import affine
from .deformation import change_at
from .mesh import Piece
from .movers import Mover, Movers, stopped
from .object_poses import ObjectPoses
from .results import EVERYWHERE, Box, Contact, Hit, Level, Spheres, boxes_meet, capsule_box
from .roles import TRIGGERS, VOLUMES
from .solid import LEVEL_NORMAL, Solid
from .triggers import Targets, Triggers

FOCUS = 6.5
"""In metres. The movers this near to a query are fetched with it, to serve the rest of a tick."""


class World:
    """A level to run characters in. It has no clock: `at` gives its geometry on a scene frame."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        frame_rate: float = 24.0,
        first_frame: float = 1.0,
        movers: Movers | None = None,
        unit_scale: float = 1.0,
        moving_volumes: Movers | None = None,
        targets: Targets | None = None,
    ) -> None:
        """A piece whose role is not solid goes into `volumes`."""
        self.moving_volumes, self.targets = moving_volumes, targets or {}
        moving = [each for each in (movers, moving_volumes) if each]
        self.roles = frozenset(p.owner.role for p in pieces).union(*(m.roles for m in moving))
        self.triggers = Triggers(pieces, moving, self.targets) if self.roles & TRIGGERS else None
        self.volumes = [piece for piece in pieces if piece.owner.role in VOLUMES]
        pieces = [piece for piece in pieces if piece.owner.role not in VOLUMES]
        if not (movers or any(len(piece.mesh.triangles) for piece in pieces)):
            raise TraverseError("there is nothing to collide with: the scene has no visible faces")
        self.frame_rate, self.first_frame, self.unit_scale = frame_rate, first_frame, unit_scale
        self.solid = Solid(pieces)
        self.pieces, self.movers, self.poses = pieces, movers, ObjectPoses(pieces)
        self.lowest = self.solid.grid.lowest_point()
        """Of what stands still."""
        self.omissions: list[str] = []
        """What should be part of it and is not, in words for the user."""

    @property
    def contents(self) -> tuple[object, ...]:
        """Equal for worlds in which the same things are in the same places, and move alike."""
        moving = [each.fingerprint() for each in (self.movers, self.moving_volumes) if each]
        still = [piece.key for piece in (*self.pieces, *self.volumes)]
        return still, moving, self.aims, self.is_timed and self.frame_rate

    @property
    def is_timed(self) -> bool:
        """Whether what happens may depend on when."""
        return bool(self.movers or self.moving_volumes or self.targets)

    @property
    def aims(self) -> tuple[Vec3, ...]:
        """Where the pads' targets are on the first frame."""
        return tuple(self.targets[name](self.first_frame) for name in sorted(self.targets))

    def check_whole(self) -> None:
        if self.omissions:
            raise TraverseError(f"the level is not all there: {'; '.join(self.omissions)}")

    def at(self, frame: float) -> Level:
        return Moment(self.solid, self.movers, frame) if self.movers else self.solid

    def movers_on(self, frame: float) -> list[Mover]:
        return self.movers.within(frame, EVERYWHERE) if self.movers else []

    def moving_volumes_on(self, frame: float) -> list[Mover]:
        return self.moving_volumes.within(frame, EVERYWHERE) if self.moving_volumes else []

    def frozen(self, frame: float) -> "World":
        """This world with its movers standing still where they are on a frame."""
        if not self.is_timed:
            return self
        pieces = stopped([*self.movers_on(frame), *self.moving_volumes_on(frame)])
        return self.made_of([*self.pieces, *pieces], frame)

    def made_of(self, pieces: Sequence[Piece], frame: float) -> "World":
        """A world of these and of the still volumes, with the pads' targets as on a frame."""
        targets = {name: fixed(place(frame)) for name, place in self.targets.items()}
        times = self.frame_rate, self.first_frame
        return World([*pieces, *self.volumes], *times, None, self.unit_scale, None, targets)

    def with_pieces(self, pieces: Sequence[Piece]) -> "World":
        """With these in place of the solids that stand still."""
        times, moving = (self.frame_rate, self.first_frame), (self.moving_volumes, self.targets)
        return World([*pieces, *self.volumes], *times, self.movers, self.unit_scale, *moving)

    def lowest_in(self, level: Level) -> float:
        movers = level.movers_in(EVERYWHERE) if isinstance(level, Moment) else ()
        return min([self.lowest, *(mover.box[2] for mover in movers)])

    def is_all_above(self, level: Level, z: float) -> bool:
        """As `z < lowest_in(level)`, but it looks at distant movers only when it must."""
        if z >= self.lowest:
            return False
        if isinstance(level, Moment) and any(mover.box[2] <= z for mover in level.in_focus):
            return False
        return z < self.lowest_in(level)


class Moment:
    """The `Level` of a world with movers, on one frame."""

    def __init__(self, solid: Solid, movers: Movers, frame: float) -> None:
        self._solid, self._movers, self.frame = solid, movers, frame
        self._focus: Box = (math.inf,) * 6
        self.in_focus: list[Mover] = []
        self._posed: dict[str, Level] = {}
        self.rebuilt: list[Mover] = []
        """Those that have been asked about, and whose trees serve for this frame only."""

    def on(self, frame: float) -> "Moment":
        return Moment(self._solid, self._movers, frame)

    def find(self, key: str) -> Mover | None:
        for mover in self.in_focus:
            if mover.key == key:
                return mover
        return self._movers.find(self.frame, key) if key else None

    def movers_in(self, box: Box) -> list[Mover]:
        (x0, y0, z0, x1, y1, z1), (u0, v0, w0, u1, v1, w1) = box, self._focus
        if not (u0 <= x0 and v0 <= y0 and w0 <= z0 and x1 <= u1 and y1 <= v1 and z1 <= w1):
            self._focus = (x0 - FOCUS, y0 - FOCUS, z0 - FOCUS, x1 + FOCUS, y1 + FOCUS, z1 + FOCUS)
            self.in_focus = self._movers.within(self.frame, self._focus)
        return [mover for mover in self.in_focus if boxes_meet(mover.box, box)]

    def velocity_at(self, point: Vec3, key: str, other: "Moment", dt: float) -> Vec3:
        """Of a point of a mover, on its way to another moment. Zero if it vanishes."""
        now, then = self.find(key), other.find(key)
        change = change_at(now, then, point) if now and then else None
        moved = affine.apply(change, point) if change else point
        return (moved[0] - point[0]) / dt, (moved[1] - point[1]) / dt, (moved[2] - point[2]) / dt

    def level_of(self, mover: Mover) -> Level:
        if mover.key not in self._posed:
            posed = self._posed[mover.key] = mover.shape.posed(mover.matrix)
            if isinstance(posed, Solid) or mover.deforms:
                self.rebuilt.append(mover)
        return self._posed[mover.key]

    def contacts(
        self, x: float, y: float, z: float, radius: float, height: float, margin: float
    ) -> list[Contact]:
        found = self._solid.contacts(x, y, z, radius, height, margin)
        for mover in self.movers_in(capsule_box((x, y, z), radius, height, margin)):
            if more := self.level_of(mover).contacts(x, y, z, radius, height, margin):
                found = sorted(found + more, key=_head_first)
        return found

    def ray(self, origin: Vec3, direction: Vec3, length: float) -> Hit | None:
        nearest = self._solid.ray(origin, direction, length)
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
        wall, edge = self._solid.look_ahead(origin, direction, length, low, high)
        for level in self._between(
            (x, y, min(z, low)), (x + dx * length, y + dy * length, max(z, high))
        ):
            hit, distance = level.look_ahead(origin, direction, length, low, high)
            wall = hit if hit and (wall is None or hit.distance < wall.distance) else wall
            edge = min(edge, distance)
        return wall, edge

    def triangles_near(self, spheres: Spheres, box: Box) -> list[Floats]:
        levels = self._solid, *map(self.level_of, self.movers_in(box))
        return [each for level in levels for each in level.triangles_near(spheres, box)]

    def is_bare_ledge(self, box: Box, lip: Vec3, normal: Vec3) -> bool:
        return self._solid.is_bare_ledge(box, lip, normal) and not self.movers_in(box)

    def _between(self, a: Vec3, b: Vec3) -> Iterator[Level]:
        """The movers whose boxes touch the box between two corners."""
        (x0, x1), (y0, y1), (z0, z1) = map(sorted, zip(a, b, strict=True))
        return map(self.level_of, self.movers_in((x0, y0, z0, x1, y1, z1)))


def mover_in(level: Level, key: str) -> Mover | None:
    return level.find(key) if isinstance(level, Moment) else None


def _head_first(contact: Contact) -> tuple[bool, float]:
    """The order in which one solid gives its contacts: the last is the nearest underfoot."""
    is_underfoot = contact.normal[2] > LEVEL_NORMAL
    return is_underfoot, -contact.gap if is_underfoot else -contact.point[2]
