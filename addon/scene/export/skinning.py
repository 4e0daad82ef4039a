"""Skin a mesh as an engine does, and find the shape that it needs to come out as the scene's."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...core.vectors import Floats
from .hierarchy import Parents

TOLERANCE = 0.006
"""In metres. With that of the morph targets, it comes to under a centimetre."""


class Skin:
    def __init__(
        self, obj: Any, mesh: Any, armature: Any, parents: Parents, relative: Floats
    ) -> None:
        """`relative` takes the mesh into the armature's space, where it is bound."""
        bones = [bone.bone for bone in armature.pose.bones]
        numbers = {bone.name: number for number, bone in enumerate(bones) if bone.use_deform}
        of_group = {g.index: numbers[g.name] for g in obj.vertex_groups if g.name in numbers}
        rows = []
        for vertex in mesh.vertices:
            own = [(of_group.get(each.group), each.weight) for each in vertex.groups]
            # The number after the last bone's stands for the armature itself.
            own = [pair for pair in own if pair[0] is not None and pair[1]] or [(len(bones), 1.0)]
            rows += [(vertex.index, *pair) for pair in own]
        vertices, self._bones = np.array(rows, dtype=np.intp).T[:2]
        weights = np.array(rows)[:, 2]
        self._starts = np.flatnonzero(np.diff(vertices, prepend=-1))
        self._weights = weights / np.add.reduceat(weights, self._starts)[vertices]
        rests = np.array([*(bone.matrix_local for bone in bones), np.eye(4)])
        self._unposed = np.linalg.inv(rests) @ relative
        every = {bone.name: number for number, bone in enumerate(bones)}
        pairs = ((every[name], every.get(above, len(bones))) for name, above in parents.items())
        self._joints = [(n, above, np.linalg.inv(rests[above]) @ rests[n]) for n, above in pairs]

    def _unsheared(self, bones: Floats) -> Floats:
        """As a file can hold them. A stretched parent shears its child, which no key undoes."""
        placed = bones.copy()
        for number, parent, offset in self._joints:
            socket = placed[parent] @ offset
            local = Matrix((np.linalg.pinv(socket) @ bones[number]).tolist())
            placed[number] = socket @ np.array(Matrix.LocRotScale(*local.decompose()))
        return placed

    def corrected(self, shape: Floats, bones: Floats, wanted: Floats, scale: float) -> Floats:
        """The bones' matrices and the wanted vertices are in the world, whose unit is `scale` m.

        Only the vertices that would be off are moved, so that the targets stay sparse.
        """
        each = (self._unsheared(bones) @ self._unposed)[self._bones, :3] * self._weights[
            :, None, None
        ]
        blends = np.add.reduceat(each, self._starts)
        misses = wanted - np.einsum("vij,vj->vi", blends[:, :, :3], shape) - blends[:, :, 3]
        off = np.linalg.norm(misses, axis=1) * scale > TOLERANCE
        result = shape.copy()
        result[off] += np.einsum("vij,vj->vi", np.linalg.pinv(blends[off, :, :3]), misses[off])
        return result
