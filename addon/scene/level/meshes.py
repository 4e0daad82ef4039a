"""Read the triangles of evaluated objects."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import bpy
import numpy as np

from ...collision.mesh import Mesh

Source = TypeVar("Source")

_by_content: WeakValueDictionary[bytes, Mesh] = WeakValueDictionary()
"""Equal meshes are one, so that what was sorted and built for it serves again."""


def mesh_instances(
    depsgraph: bpy.types.Depsgraph, sources: Mapping[bpy.types.Object, Source]
) -> Iterator[tuple[Source, Any]]:
    """Each mesh that one of some objects is or instances, with that object's value."""
    instance: Any
    for instance in depsgraph.object_instances:
        obj = instance.object
        # Curves and text are listed twice, and the second time as a mesh.
        if obj.type == "MESH" and instance.show_self:
            source = sources.get((instance.parent if instance.is_instance else obj).original)
            if source is not None:
                yield source, instance


class MeshReader:
    """For one frame, in which instances of a mesh are read once."""

    def __init__(self) -> None:
        self._by_address: dict[int, Mesh | None] = {}

    def read(self, obj: Any) -> Mesh | None:
        """None if it has no faces."""
        address = obj.data.as_pointer()
        if address not in self._by_address:
            # In Edit Mode the evaluated data is only a wrapper round the mesh being edited.
            is_wrapper = "position" not in obj.data.attributes or obj.data.is_editmode
            self._by_address[address] = _read(obj.to_mesh() if is_wrapper else obj.data)
            if is_wrapper:
                obj.to_mesh_clear()
        return self._by_address[address]


def _read(data: Any) -> Mesh | None:
    if not data.polygons:
        return None
    vertices = np.empty((len(data.vertices), 3), np.float32)
    corners = np.empty(len(data.loops), np.int32)
    data.attributes["position"].data.foreach_get("vector", vertices.ravel())
    data.attributes[".corner_vert"].data.foreach_get("value", corners)
    starts = np.empty(len(data.polygons), np.int32)
    data.polygons.foreach_get("loop_start", starts)

    digest = hashlib.sha1(corners.data, usedforsecurity=False)
    digest.update(starts.data)
    topology = len(vertices), digest.digest()
    digest.update(vertices.data)
    mesh = _by_content.get(digest.digest())
    if mesh is None:
        triangles = np.empty((len(data.loop_triangles), 3), np.int32)
        data.loop_triangles.foreach_get("loops", triangles.ravel())
        mesh = _by_content[digest.digest()] = Mesh(vertices, corners[triangles], topology)
    return mesh if len(mesh.triangles) else None
