"""What is simulated from frame to frame, and so can only be read as it is in playback."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...collision.mesh import Mesh
from ...collision.results import Box
from ...errors import TraverseError
from .. import timeline
from .mover_reading import Reader, Reading, Row, Source
from .selection import Selection

SHORTEST_PASS, LONGEST_PASS = 48, 100_000
"""In frames."""


def simulated(block: Any, scene: bpy.types.Scene) -> bool:
    """Whether it is an object with physics that are not baked, or with a Simulation Zone."""
    is_object = block.id_type == "OBJECT"
    return is_object and (_has_zone(block) or not all(c.is_baked for c in _caches(block, scene)))


def first_frame_of(simulations: list[bpy.types.Object], scene: bpy.types.Scene) -> int:
    """Physics may start before the scene does, to settle."""
    caches = (cache for obj in simulations for cache in _caches(obj, scene))
    return min([scene.frame_start, *(cache.frame_start for cache in caches)])


def _caches(obj: Any, scene: bpy.types.Scene) -> list[Any]:
    caches = [each.point_cache for each in obj.modifiers if hasattr(each, "point_cache")]
    for system in obj.particle_systems:
        if system.settings.type != "HAIR" or system.use_hair_dynamics:
            caches.append(system.point_cache)
    body, world = obj.rigid_body, scene.rigidbody_world
    if body and world and body.type == "ACTIVE" and not body.kinematic:
        caches.append(world.point_cache)
    return caches


def _has_zone(obj: Any) -> bool:
    nodes = (bake.node for each in obj.modifiers for bake in getattr(each, "bakes", ()))
    return any(node and node.type == "SIMULATION_OUTPUT" for node in nodes)


class Playback:
    """Steps through the scene's frames from the first, and blends between two of them."""

    def __init__(
        self,
        scene: bpy.types.Scene,
        selection: Selection,
        sources: list[Source],
        simulations: list[bpy.types.Object],
    ) -> None:
        self._scene, self._sources = scene, frozenset(sources)
        self._reader = Reader(scene, selection, in_scene=True)
        self._zones = list(filter(_has_zone, simulations))
        self._first, self._stretch = first_frame_of(simulations, scene), timeline.stretch(scene)
        self._readings: list[Reading] = []
        self._blends: dict[float, Reading] = {}

    def near(self, frame: float, box: Box) -> frozenset[Source]:
        return self._sources

    def reading(self, frame: float, sources: frozenset[Source]) -> Reading:
        if frame not in self._blends:
            index, share = divmod(max(frame * self._stretch - self._first, 0.0), 1)
            if index + 1 >= len(self._readings):
                self._play_to(int(index) + 1)
            if len(self._blends) > SHORTEST_PASS:
                del self._blends[next(iter(self._blends))]
            self._blends[frame] = _blend(*self._readings[int(index) : int(index) + 2], share=share)
        return self._blends[frame]

    def _play_to(self, index: int) -> None:
        """From the start each time, and twice as far, since other frames are visited in between."""
        if index > LONGEST_PASS:
            name = min(source.name for source in self._sources)
            raise TraverseError(
                f'"{name}" is simulated, and that frame is over {LONGEST_PASS:,} from the first'
            )
        with timeline.excursion(self._scene) as away:
            # As far as the playhead at least, so that the cache is left with the frame on screen.
            last = max(2 * index, SHORTEST_PASS, math.ceil(away.home - self._first))
            away.go_to(self._first / self._stretch)
            for obj in self._zones:
                obj.update_tag(refresh={"DATA"})  # A jump of the playhead spoils a zone's cache.
            self._readings = [
                self._reader.read((self._first + step) / self._stretch, self._sources)
                for step in range(min(last, LONGEST_PASS) + 1)
            ]


def _blend(*readings: Reading, share: float) -> Reading:
    early, late = readings
    if not share:
        return early
    rows, matrices = list(early.rows), early.matrices.copy()
    for number, (source, key, mesh) in enumerate(early.rows):
        if (other := late.numbers.get(key)) is None:
            continue
        matrices[number] += (late.matrices[other] - matrices[number]) * share
        start, end = (Matrix(m[:3, :3]) for m in (early.matrices[number], late.matrices[other]))
        if start != end and start.determinant() * end.determinant() > 0:
            matrices[number, :3, :3] = np.array(start.lerp(end, share))
        later = late.rows[other].mesh
        if mesh and later and mesh is not later and mesh.topology == later.topology:
            vertices = mesh.vertices + (later.vertices.astype(float) - mesh.vertices) * share
            rows[number] = Row(source, key, Mesh(vertices, mesh.triangles, mesh.topology))
    return Reading(early.sources, rows, matrices)
