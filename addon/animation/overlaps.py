"""Find where a posed body's skin is inside the level."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from mathutils import Matrix, Vector

from ..collision.results import Level
from ..core.vectors import UP, Floats
from .motion_samples import MotionSample

SLACK = 0.007
"""In metres. A limb is this far in before it is moved, so that soles and palms can rest.
The trunk is kept as far out."""
MOST_RAYS = 16
OPPOSITE = -0.5
"""The cosine between the two sides of something thin."""


class Patch(NamedTuple):
    """Some skin that moves with one bone, in that bone's space."""

    centre: Vector
    radius: float
    """In metres."""
    points: Floats
    slack: float
    parts: Sequence["Patch"] = ()


class Overlap(NamedTuple):
    """In the character's space."""

    depth: float
    normal: Vector
    """The way out."""
    point: Vector
    """Of the skin."""

    @property
    def push(self) -> Vector:
        return self.normal * self.depth


Plane = tuple[Vector, Vector]
"""A point, and the normal."""


class Surroundings:
    """The level at one moment, in the character's space."""

    def __init__(self, level: Level, sample: MotionSample) -> None:
        self._level, self._sample = level, sample

    def is_clear(self, matrix: Matrix, patch: Patch) -> bool:
        return self._nearest(matrix @ patch.centre, patch.radius) is None

    def overlaps(
        self, matrix: Matrix, patch: Patch, outside: Vector, is_clear: bool
    ) -> Iterable[Overlap]:
        """Faces have two sides, so what is inside is told from a point that is known not to be."""
        joint_out = self._way_out(outside, matrix.translation)
        for part in patch.parts if joint_out or not is_clear else ():
            centre = matrix @ part.centre
            way_out = joint_out or self._way_out(matrix.translation, centre)
            for plane in [way_out] if way_out else self._planes(centre, part.radius):
                if overlap := self._behind(plane, matrix, part, None if way_out else centre):
                    yield overlap

    def _behind(
        self, plane: Plane, matrix: Matrix, part: Patch, outside: Vector | None
    ) -> Overlap | None:
        """The deepest point. A face ends somewhere, so each is looked at from outside."""
        point, normal = plane
        heights = part.points @ np.array(matrix.to_3x3().transposed() @ normal)
        depths, best = (point - matrix.translation).dot(normal) - heights - part.slack, None
        for index in np.argsort(heights)[:MOST_RAYS].tolist():
            depth, least = float(depths[index]), best.depth if best else 0.0
            if depth <= least:
                break
            skin = matrix @ Vector(part.points[index])
            if outside:
                hit = self.ray(outside, skin + normal * min(part.slack, 0.0))
                depth = min(depth, (hit[0] - skin).dot(hit[1]) - part.slack) if hit else 0.0
            best = Overlap(depth, normal, skin) if depth > least else best
        return best

    def _planes(self, centre: Vector, radius: float) -> list[Plane]:
        if not (first := self._nearest(centre, radius)):
            return []
        # In a corner the nearest face hides the other, which is seen from further off it.
        second = self._nearest(centre + first[1] * radius, radius, faces_only=True)
        return [first, second] if second and second[1].dot(first[1]) > OPPOSITE else [first]

    def _nearest(self, centre: Vector, radius: float, faces_only: bool = False) -> Plane | None:
        x, y, z = self._sample.world(centre)
        for contact in self._level.contacts(x, y, z - radius, radius, 2 * radius, 0.0):
            if contact.on_face or not faces_only:
                return self._sample.local(contact.point), self._sample.direction(contact.normal)
        return None

    def ray(self, start: Vector, end: Vector) -> Plane | None:
        way = self._sample.turn @ (end - start)
        x, y, z = way.normalized()[:]
        hit = way.length > 1e-5 and self._level.ray(
            self._sample.world(start), (x, y, z), way.length
        )
        return (self._sample.local(hit.point), self._sample.direction(hit.normal)) if hit else None

    def _way_out(self, outside: Vector, point: Vector) -> Plane | None:
        """None unless the point is inside something, or beyond something thin.

        Only the first face from outside is trusted, since overlapping blocks have faces inside.
        """
        if not (best := self.ray(outside, point)):
            return None
        depth, across = (best[0] - point).dot(best[1]), best[1].cross(UP).normalized()
        # It may be just under a top, or round a corner, and then there is a shorter way out.
        for way in (
            (Vector(UP), across, -across) if across.length else ((point - outside).xy.to_3d(),)
        ):
            aside = way.normalized() * (depth + SLACK)
            if self.ray(outside, outside + aside) or self.ray(outside + aside, point + aside):
                continue
            if not (found := self.ray(point + aside, point)):
                return None
            if (found[0] - point).dot(found[1]) < depth:
                best, depth = found, (found[0] - point).dot(found[1])
        return best
