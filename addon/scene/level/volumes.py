"""Read the shape of an object that a question is about, whether or not it collides."""

from typing import Any

import bpy
import numpy as np

from ...collision.mesh import Mesh, Piece
from ...collision.results import Owner
from ...core.vectors import Vec3
from .convex_hull import hull_of
from .meshes import MeshReader, mesh_instances

RINGS = 24
"""Of a sphere, from pole to pole. Its faces are then within 0.5% of its radius."""


def pieces_of(shown: Any, depsgraph: bpy.types.Depsgraph, name: str) -> list[Piece]:
    """The meshes that an evaluated object is or instances, in its own space."""
    reader, undone, found = MeshReader(), shown.matrix_world.inverted_safe(), []
    if shown.type == "MESH" and (mesh := reader.read(shown)):
        found.append(Piece(Owner(name), mesh))
    if shown.type != "MESH" or shown.is_instancer or shown.modifiers:
        for _, instance in mesh_instances(depsgraph, {shown.original: name}):
            if instance.is_instance and (mesh := reader.read(instance.object)):
                found.append(
                    Piece(Owner(name), mesh, np.array(undone @ instance.matrix_world, float))
                )
    return found


def drawn_shape(obj: bpy.types.Object, low: Vec3, high: Vec3) -> Piece:
    """Of one with no faces: its box, or for an empty a sphere or a cube of its display size."""
    if obj.type != "EMPTY":
        return Piece(
            Owner(obj.name), Mesh(np.where(_CUBE.vertices < 0, low, high), _CUBE.triangles)
        )
    mesh = _SPHERE if obj.empty_display_type == "SPHERE" else _CUBE
    return Piece(Owner(obj.name), mesh, np.diag([*[obj.empty_display_size] * 3, 1.0]))


def closed(piece: Piece) -> Piece:
    """Nothing is inside a mesh with holes, so its hull stands in for it."""
    mesh = piece.mesh
    corners = np.unique(mesh.vertices.round(5), axis=0, return_inverse=True)[1].ravel()
    triangles = corners[mesh.triangles]
    edges = np.sort(np.dstack([triangles, np.roll(triangles, 1, axis=1)]).reshape(-1, 2))
    has_holes = (np.unique(edges, axis=0, return_counts=True)[1] == 1).any()
    return Piece(piece.owner, hull_of(mesh), piece.matrix) if has_holes else piece


def _revolved(profile: list[tuple[float, float]], sides: int) -> Mesh:
    """Radii and heights from the bottom up, turned about Z."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    vertices = [(r * np.cos(a), r * np.sin(a), z) for r, z in profile for a in angles]
    a = np.arange(sides * (len(profile) - 1))
    b = a // sides * sides + (a + 1) % sides
    triangles = np.column_stack([a, b, b + sides, a, b + sides, a + sides]).reshape(-1, 3)
    return Mesh(np.round(vertices, 9), triangles)


_CUBE = _revolved([(0, -1), (2**0.5, -1), (2**0.5, 1), (0, 1)], 4)
_SPHERE = _revolved([(np.sin(a), -np.cos(a)) for a in np.linspace(0, np.pi, RINGS + 1)], 2 * RINGS)
