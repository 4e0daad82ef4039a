"""How a mover's surface gets from one frame to another, as a whole or vertex by vertex."""

import math

import numpy as np

from ..core.vectors import Floats, Vec3
from . import affine
from .affine import Affine
from .movers import Mover
from .results import Box

THINNEST = 1e-4
"""A triangle's width over its length. In a thinner one, rounding hides which way it turns."""


def is_reshaped(before: Mover, after: Mover) -> bool:
    return before.shape.pieces[0].mesh is not after.shape.pieces[0].mesh


def is_deformed(before: Mover, after: Mover) -> bool:
    """Whether its vertices have moved, and are still joined as they were."""
    old, new = before.shape.pieces[0].mesh, after.shape.pieces[0].mesh
    return old is not new and old.topology is not None and old.topology == new.topology


def change_at(before: Mover, after: Mover, point: Vec3) -> Affine | None:
    """The matrix that carries the surface at a point, if there is one."""
    if not is_deformed(before, after):
        return affine.change_between(before.matrix, after.matrix)
    old, new = _corners(before, after)
    nearest = int(_distances(old, point).argmin())
    frames = _frame_of(old[nearest]), _frame_of(new[nearest])
    if frames[0] and frames[1]:
        return affine.change_between(frames[0], frames[1])
    x, y, z = (new[nearest, 0] - old[nearest, 0]).tolist()
    return affine.from_axes((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (x, y, z))


def furthest_move_through(before: Mover, after: Mover, box: Box) -> float | None:
    """The longest move by a corner of the triangles that sweep through a box, if any does."""
    old, new = _corners(before, after)
    low, high = np.minimum(old, new).min(axis=1), np.maximum(old, new).max(axis=1)
    near = ((low <= box[3:]) & (high >= box[:3])).all(axis=1)
    moves = (new[near] - old[near]).reshape(-1, 3)
    return math.sqrt(_dot(moves, moves).max()) if len(moves) else None


def _corners(before: Mover, after: Mover) -> tuple[Floats, Floats]:
    """The same triangles on both frames, in the world."""
    triangles = before.shape.pieces[0].mesh.triangles
    old, new = (
        affine.apply_to_all(mover.matrix, mover.shape.pieces[0].mesh.vertices)[triangles]
        for mover in (before, after)
    )
    return old, new


def _dot(first: Floats, second: Floats) -> Floats:
    parts = first * second
    return np.asarray(parts[:, 0] + parts[:, 1] + parts[:, 2])


def _distances(triangles: Floats, point: Vec3) -> Floats:
    """Squared, to each triangle. Exact over its face, and a little long beside it."""
    u, v = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    offset = point - triangles[:, 0]
    uu, uv, vv, ou, ov = _dot(u, u), _dot(u, v), _dot(v, v), _dot(offset, u), _dot(offset, v)
    area = np.maximum(uu * vv - uv * uv, 1e-30)
    s, t = np.maximum((vv * ou - uv * ov) / area, 0), np.maximum((uu * ov - uv * ou) / area, 0)
    total = np.maximum(s + t, 1)
    gaps = offset - u * (s / total)[:, None] - v * (t / total)[:, None]
    return _dot(gaps, gaps)


def _frame_of(triangle: Floats) -> Affine | None:
    origin, u, v = (tuple(row.tolist()) for row in (triangle[0], *(triangle[1:] - triangle[0])))
    x, y, z = affine.cross(u, v)
    area, longest = math.hypot(x, y, z), max(math.hypot(*u), math.hypot(*v))
    if area <= THINNEST * longest * longest:
        return None
    return affine.from_axes(u, v, (x / area, y / area, z / area), origin)
