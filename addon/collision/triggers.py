"""The objects that act on a character who comes near: volumes, pads and ladders.

Each is asked on its own, so that neither a wall nor another volume hides it.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.vectors import UP, Vec3
from . import affine
from .affine import Affine
from .mesh import Piece
from .movers import Mover, Movers, bounds_of
from .results import Box, Hit, Level, Owner, Rays, boxes_meet
from .roles import TRIGGERS, WATER
from .solid import Solid

SQUARE = 8.0
"""In metres: of the squares in plan for which the still ones nearby are remembered."""
PAST_A_FACE = 1e-4
MOST_FACES, MOST_STACKED = 64, 16

Targets = Mapping[str, Callable[[float], Vec3]]
"""Where each object that a pad aims at is, on any frame."""


class Trigger(NamedTuple):
    owner: Owner
    level: Level
    matrix: Affine
    box: Box

    def touches(self, feet: Vec3, radius: float, height: float, margin: float = 0.0) -> bool:
        """Whether a capsule is within a margin of it, or inside."""
        x, y, z = feet
        if any(each.gap <= margin for each in self.level.contacts(*feet, radius, height, margin)):
            return True
        faces = faces_in_line(self.level, self.box, x, y)
        return is_enclosed(faces, z + radius) or any(
            z + radius <= face.point[2] <= z + height for face in faces
        )

    def top_over(self, point: Vec3) -> float | None:
        """The height of the next face up, if the point is inside it or under an open sheet."""
        faces = faces_in_line(self.level, self.box, *point[:2])
        over = [face.point[2] for face in faces if face.point[2] >= point[2]]
        is_closed = faces and faces[0].is_back != faces[-1].is_back
        is_inside = is_enclosed(faces, point[2]) if is_closed else len(over) % 2
        return over[0] if is_inside else None


def faces_in_line(level: Rays, box: Box, x: float, y: float) -> list[Hit]:
    """From the bottom of a box up."""
    z, faces = box[2] - PAST_A_FACE, list[Hit]()
    while len(faces) < MOST_FACES and (hit := level.ray((x, y, z), UP, box[5] + PAST_A_FACE - z)):
        faces.append(hit)
        z = max(z, hit.point[2]) + PAST_A_FACE
    return faces


def is_enclosed(faces: list[Hit], z: float) -> bool:
    """By how the faces are wound, since shapes in one mesh may overlap.

    It counts from both ends, because a ray finds only one of two faces that touch.
    """
    under = [face.is_back for face in faces if face.point[2] < z]
    over = [face.is_back for face in faces[len(under) :]]
    if not (under and over) or under[0] == over[-1]:
        return False
    return 2 * under.count(under[0]) > len(under) or 2 * over.count(over[-1]) > len(over)


class Triggers:
    def __init__(self, pieces: Sequence[Piece], movers: Sequence[Movers], targets: Targets) -> None:
        self._pieces = [p for p in pieces if p.owner.role in TRIGGERS and len(p.mesh.triangles)]
        self.movers, self._targets = [each for each in movers if each.roles & TRIGGERS], targets
        self._boxes = np.reshape([bounds_of([piece]) for piece in self._pieces], (-1, 6))
        self._still = functools.cache(self._trigger)
        self._over_squares = functools.lru_cache(maxsize=4096)(self._find)

    def near(self, frame: float, box: Box, *roles: str) -> list[Trigger]:
        """Those of some roles whose boxes touch a box."""
        x0, y0, _, x1, y1, _ = box
        squares = (math.floor(edge / SQUARE) for edge in (x0, y0, x1, y1))
        found = self._over_squares(*squares)
        for movers in self.movers:
            if not movers.roles.isdisjoint(roles):
                found = found + [t for m in movers.within(frame, box) for t in _triggers_of(m)]
        return [each for each in found if each.owner.role in roles and boxes_meet(each.box, box)]

    def target_of(self, pad: Trigger, frame: float) -> Vec3:
        target = pad.owner.target
        if isinstance(target, str):
            return self._targets[target](frame)
        return affine.apply(pad.matrix, target)

    def water_over(self, frame: float, point: Vec3, roofs: Rays | None = None) -> float | None:
        """The height of the surface, if a point is under water.

        A sheet has no bottom, so with `roofs` it counts only where none of those is in between.
        """
        (x, y, z), surface = point, None
        for _ in range(MOST_STACKED):
            tops = [
                top
                for each in self.near(frame, (x, y, z, x, y, math.inf), WATER)
                if (top := each.top_over((x, y, z))) is not None
                and not (roofs and z < each.box[2] and roofs.ray((x, y, z), UP, top - z))
            ]
            if not tops:
                break
            surface = max(tops)
            z = surface + 2 * PAST_A_FACE
        return surface

    def _find(self, x0: int, y0: int, x1: int, y1: int) -> list[Trigger]:
        low, high = self._boxes[:, :2] / SQUARE, self._boxes[:, 3:5] / SQUARE
        is_over = ((low <= (x1 + 1, y1 + 1)) & (high >= (x0, y0))).all(axis=1)
        return [self._still(number) for number in np.flatnonzero(is_over).tolist()]

    def _trigger(self, number: int) -> Trigger:
        piece, box = self._pieces[number], tuple(self._boxes[number].tolist())
        return Trigger(piece.owner, Solid([piece]), affine.from_array(piece.matrix), box)


def _triggers_of(mover: Mover) -> list[Trigger]:
    triggers = []
    for number, piece in enumerate(mover.shape.pieces):
        if piece.owner.role in TRIGGERS:
            part, placed = mover.shape.parts[number], affine.to_array(mover.matrix)
            box = affine.placed_boxes(part.bounds[:3], part.bounds[3:], placed).tolist()
            matrix = affine.product(mover.matrix, affine.from_array(piece.matrix))
            triggers.append(Trigger(piece.owner, part.posed(mover.matrix), matrix, tuple(box)))
    return triggers
