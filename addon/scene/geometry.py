"""A scene's evaluated meshes as a collision world."""

import hashlib
import math
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ..collision.mesh import Mesh, Piece
from ..collision.results import Owner
from ..collision.world import World
from ..errors import TraverseError
from . import timeline, units
from .colliders import Selection, stand_ins

MOST_TRIANGLES = 200_000_000
"""Instances included. The index of that many takes about half a gigabyte."""

_last_meshes: dict[bytes, Mesh] = {}
"""The last load's meshes by content, so that loading again sorts and builds only what changed."""


def load_world(scene: bpy.types.Scene, frame: float) -> World:
    with timeline.visiting(scene, frame):
        pieces = _read_pieces(scene)
    if not pieces:
        raise TraverseError(
            f'there is nothing to collide with: the scene "{scene.name}" is empty, '
            "or its meshes are all hidden or left out"
        )
    return World(pieces, units.frame_rate(scene), scene.frame_start)


def forget_meshes() -> None:
    _last_meshes.clear()


def _read_pieces(scene: bpy.types.Scene) -> list[Piece]:
    scale = units.metres_per_unit(scene)
    by_address: dict[int, Mesh] = {}
    by_content: dict[bytes, Mesh] = {}
    pieces, triangles = [], 0
    for source, instance in _colliding_instances(scene):
        address = instance.object.data.as_pointer()
        if address not in by_address:
            by_address[address] = _read_mesh(instance.object, by_content)
        mesh, matrix = by_address[address], units.in_metres(instance.matrix_world, scale)
        triangles += len(mesh.triangles)
        if triangles > MOST_TRIANGLES:
            raise TraverseError(
                f"the scene has over {MOST_TRIANGLES:,} triangles to collide with; "
                "leave some out, or collide with proxies"
            )
        if len(mesh.triangles) and math.isfinite(matrix.sum()):
            pieces.append(Piece(Owner(source.name), mesh, matrix))
    _last_meshes.clear()
    _last_meshes.update(by_content)
    # Blender's order of objects changes with the file's history; a run must not.
    pieces.sort(key=lambda piece: piece.owner.name)
    return pieces


def _colliding_instances(scene: bpy.types.Scene) -> Iterator[tuple[bpy.types.Object, Any]]:
    """Each colliding mesh, with the scene's object that it is or that instances it."""
    selection = Selection(scene, timeline.view_layer_of(scene))
    with stand_ins(scene, selection.hidden_proxies) as originals:
        instance: Any
        for instance in timeline.depsgraph_of(scene).object_instances:
            obj = instance.object
            # Curves and text are listed twice, and the second time as a mesh.
            if obj.type != "MESH" or not instance.show_self:
                continue
            source = (instance.parent if instance.is_instance else obj).original
            if (source in selection.shown or source in originals) and selection.allows(
                obj.original
            ):
                yield originals.get(source, source), instance


def _read_mesh(obj: Any, by_content: dict[bytes, Mesh]) -> Mesh:
    # In Edit Mode the evaluated data is only a wrapper round the mesh being edited.
    is_wrapper = "position" not in obj.data.attributes or obj.data.is_editmode
    data = obj.to_mesh() if is_wrapper else obj.data
    vertices = np.empty((len(data.vertices), 3), np.float32)
    triangles = np.empty((len(data.loop_triangles), 3), np.int32)
    if len(triangles):
        data.attributes["position"].data.foreach_get("vector", vertices.ravel())
        corners = np.empty(len(data.loops), np.int32)
        data.attributes[".corner_vert"].data.foreach_get("value", corners)
        data.loop_triangles.foreach_get("loops", triangles.ravel())
        triangles = corners[triangles]
    else:
        vertices = vertices[:0]
    if is_wrapper:
        obj.to_mesh_clear()

    digest = hashlib.sha1(vertices.tobytes(), usedforsecurity=False)
    digest.update(triangles.tobytes())
    content = digest.digest()
    if content not in by_content:
        by_content[content] = _last_meshes.get(content) or Mesh(vertices, triangles)
    return by_content[content]
