"""Bounding boxes of objects, with what they instance."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..core.vectors import Vec3

GEOMETRY = ("MESH", "CURVE", "SURFACE", "META", "FONT")


def own_bounds(obj: bpy.types.Object) -> tuple[Vec3, Vec3]:
    """The corners of an object's box in its own space. An empty's are both its origin."""
    points = np.array(_corners(obj, Matrix()) or [Vector()], dtype=float)
    return tuple(points.min(axis=0).tolist()), tuple(points.max(axis=0).tolist())


def world_bounds(obj: bpy.types.Object, space: Matrix | None = None) -> tuple[Vector, Vector]:
    """The corners of the box round an object and its children, in the world or in another space."""
    corners = []
    for member in (obj, *obj.children_recursive):
        corners += _corners(member, (space or Matrix()) @ member.matrix_world)
    points = np.array(corners or [((space or Matrix()) @ obj.matrix_world).translation])
    return Vector(points.min(axis=0)), Vector(points.max(axis=0))


def top_of(obj: bpy.types.Object) -> Vector:
    """The middle of the top of its own box, in the world."""
    points = np.array(_corners(obj, obj.matrix_world) or [obj.matrix_world.translation])
    return Vector((*(points.min(axis=0) + points.max(axis=0))[:2] / 2, points[:, 2].max()))


def _corners(obj: bpy.types.Object, matrix: Matrix, depth: int = 0) -> list[Vector]:
    if obj.type in GEOMETRY:
        return [matrix @ Vector(corner) for corner in obj.bound_box]
    if obj.instance_collection is None or depth > 8:
        return []
    inner = matrix @ Matrix.Translation(-obj.instance_collection.instance_offset)
    members = obj.instance_collection.all_objects
    return [point for m in members for point in _corners(m, inner @ m.matrix_world, depth + 1)]
