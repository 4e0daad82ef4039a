"""The matrices of moving things on any frame, sampled from the scene as they are asked for."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..collision.results import Floats
from ..errors import TraverseError
from . import timeline, units

REMEMBERED_MATRICES = 200_000
"""About 30 MB, so that a second run in the same world need not change frame at all."""


class Track(NamedTuple):
    obj: bpy.types.Object
    instance: tuple[int, ...] | None = None
    """The persistent id of one of the object's instances, if that moves on its own."""


class Tracks:
    def __init__(self, scene: bpy.types.Scene, tracks: Sequence[Track]) -> None:
        self._scene, self._tracks = scene, tracks
        self._scale = units.metres_per_unit(scene)
        self.at = functools.lru_cache(REMEMBERED_MATRICES // (len(tracks) + 1))(self._sample)

    def _sample(self, frame: float) -> Floats:
        if not self._tracks:
            return np.empty((0, 4, 4))
        try:
            with timeline.excursion(self._scene) as away:
                away.go_to(frame)
                matrices = self._read(away)
        except ReferenceError:
            raise TraverseError("a moving object was deleted since the world was loaded") from None
        matrices[:, :3] *= self._scale
        # What has vanished, or has no finite place, shrinks to nothing.
        matrices[~np.isfinite(matrices).all(axis=(1, 2))] = np.diag([0, 0, 0, 1.0])
        return matrices

    def _read(self, away: timeline.Excursion) -> Floats:
        depsgraph = timeline.depsgraph_of(self._scene)
        matrices = np.full((len(self._tracks), 4, 4), np.nan)
        wanted = {}
        for number, (obj, instance) in enumerate(self._tracks):
            if instance is None:
                matrices[number] = away.evaluated(obj, depsgraph).matrix_world
            else:
                wanted[away.shown(obj), instance] = number
        found: Any
        for found in timeline.depsgraph_of(self._scene).object_instances if wanted else ():
            key = (found.parent.original, found.persistent_id[:]) if found.is_instance else None
            if key in wanted and found.object.type == "MESH":
                matrices[wanted[key]] = found.matrix_world
        return matrices
