"""The capsule mesh that a new character gets as its visual."""

import math
import zlib

import bpy
import numpy as np

from .. import units
from ..context import custom
from ..materials import plain_material

SEGMENTS, RINGS = 32, 8
BODY_COLOR = (0.95, 0.45, 0.12, 1.0)
VISOR_COLOR = (0.03, 0.04, 0.06, 1.0)
MARK = "traverse_capsule"
"""Holds a checksum of the vertices. A capsule that the user has reshaped is no longer resized."""


def new_object(name: str, radius: float, height: float) -> bpy.types.Object:
    """A capsule with its bottom at the origin and a visor on its -Y side, in scene units."""
    rows = 2 * RINGS
    top = 1 + rows * SEGMENTS
    faces: list[tuple[int, ...]] = []
    is_visor = []
    for column in range(SEGMENTS):
        here, beside = 1 + column, 1 + (column + 1) % SEGMENTS
        faces += [(0, beside, here), (top, top - SEGMENTS + column, top - SEGMENTS + beside - 1)]
        is_visor += [False, False]
        for row in range(rows - 1):
            low, high = row * SEGMENTS, (row + 1) * SEGMENTS
            faces.append((low + here, low + beside, high + beside, high + here))
            faces_forward = min(column + 1, SEGMENTS - column) <= SEGMENTS // 6
            is_visor.append(faces_forward and RINGS <= row < RINGS + 2)

    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(_vertices(radius, height), [], faces, shade_flat=False)
    mesh.materials.append(plain_material("Traverse Capsule", BODY_COLOR))
    mesh.materials.append(plain_material("Traverse Visor", VISOR_COLOR))
    mesh.polygons.foreach_set("material_index", [int(visor) for visor in is_visor])
    mesh[MARK] = checksum(mesh)
    return bpy.data.objects.new(name, mesh)


def fit(root: bpy.types.Object, radius: float, height: float) -> None:
    """Resize a character's capsule, if it still has ours, to a size in metres."""
    scale = units.metres_per_unit(root.users_scene[0]) if root.users_scene else 1.0
    for child in root.children:
        mesh = child.data
        if not isinstance(mesh, bpy.types.Mesh) or mesh.library or MARK not in custom(mesh):
            continue
        if mesh[MARK] == checksum(mesh):
            if mesh.users > 1:
                mesh = child.data = mesh.copy()
            vertices = _vertices(radius / scale, max(height, 2 * radius) / scale)
            mesh.vertices.foreach_set("co", np.ravel(vertices).astype(np.float32))
            mesh.update()
            mesh[MARK] = checksum(mesh)


def _vertices(radius: float, height: float) -> list[tuple[float, float, float]]:
    latitudes = [math.pi / 2 * index / RINGS for index in range(RINGS)]
    rows = [(math.cos(angle), radius - radius * math.sin(angle)) for angle in reversed(latitudes)]
    rows += [(math.cos(angle), height - radius + radius * math.sin(angle)) for angle in latitudes]
    turns = [math.tau * column / SEGMENTS for column in range(SEGMENTS)]
    rings = [
        (radius * width * math.sin(turn), -radius * width * math.cos(turn), z)
        for width, z in rows
        for turn in turns
    ]
    return [(0.0, 0.0, 0.0), *rings, (0.0, 0.0, height)]


def checksum(mesh: bpy.types.Mesh) -> str:
    coordinates = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", coordinates)
    return f"{zlib.crc32(coordinates.tobytes()):08x}"
