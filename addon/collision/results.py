"""What collision queries take and give. Everything is in world space, in metres."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..core.vectors import Floats, Vec2, Vec3
from .roles import SOLID

Box = tuple[float, ...]
"""The low corner, then the high one."""
EVERYWHERE: Box = (-math.inf,) * 3 + (math.inf,) * 3


class Owner(NamedTuple):
    """The object that a surface belongs to."""

    name: str
    mover: str = ""
    """Tells moving objects apart, instances too. Empty for one that stands still."""
    role: str = SOLID
    target: str | Vec3 = ""
    """A launch pad's: the name of an object, or a point in the pad's own space."""


class Contact(NamedTuple):
    """A point of the level on or near the capsule."""

    gap: float
    """Negative where they overlap."""
    normal: Vec3
    """From the level towards the capsule."""
    point: Vec3
    on_face: bool
    """False on an edge or a corner, where the normal is the capsule's and not a surface's."""
    owner: Owner


class Hit(NamedTuple):
    distance: float
    point: Vec3
    normal: Vec3
    """Faces the ray's origin, since both sides of a face collide."""
    owner: Owner
    is_back: bool
    """By the face's winding, which no rule of movement heeds."""


class Rays(Protocol):
    def ray(self, origin: Vec3, direction: Vec3, length: float) -> Hit | None:
        """The first face along a unit direction."""


Spheres = Sequence[Sequence[float]]
"""Each is a centre's three coordinates, and a radius."""


class Level(Rays, Protocol):
    """The geometry at one moment."""

    def contacts(
        self, x: float, y: float, z: float, radius: float, height: float, margin: float
    ) -> list[Contact]:
        """The nearest contacts, within `margin`, of the head, side and foot of a capsule.

        They come in that order, so the last is the one underfoot, if any is. The capsule stands
        upright with its feet at the point. The least gap is exact, unless a face cuts through the
        capsule's axis: only a ray sees that.
        """

    def look_ahead(
        self, origin: Vec3, direction: Vec2, length: float, low: float, high: float
    ) -> tuple[Hit | None, float]:
        """A level ray, and the distance along it to the first outline edge between two heights.

        That distance is inf if there is none. The two are asked together on most ticks.
        """

    def triangles_near(self, spheres: Spheres, box: Box) -> list[Floats]:
        """Arrays of [triangles, 3, 3]: all that touch some spheres, which are within a box."""

    def is_bare_ledge(self, box: Box, lip: Vec3, normal: Vec3) -> bool:
        """Whether all in a box, but for a floor at its bottom, is both behind a lip and below it.

        False if that is not known at once.
        """


def box_around(point: Vec3, reach: float) -> Box:
    x, y, z = point
    return x - reach, y - reach, z - reach, x + reach, y + reach, z + reach


def capsule_box(feet: Vec3, radius: float, height: float, margin: float = 0.0) -> Box:
    (x, y, z), reach = feet, radius + margin
    return x - reach, y - reach, z - margin, x + reach, y + reach, z + height + margin


def boxes_meet(one: Box, other: Box) -> bool:
    (x0, y0, z0, x1, y1, z1), (u0, v0, w0, u1, v1, w1) = one, other
    return u0 <= x1 and u1 >= x0 and v0 <= y1 and v1 >= y0 and w0 <= z1 and w1 >= z0


def ray_between(level: Rays, start: Vec3, end: Vec3, short_by: float = 0.0) -> Hit | None:
    length = math.dist(start, end)
    if length <= short_by:
        return None
    x, y, z = ((b - a) / length for a, b in zip(start, end, strict=True))
    return level.ray(start, (x, y, z), length - short_by)
