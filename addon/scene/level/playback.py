"""Read simulated movers as they are in playback."""

import math

import bpy
import numpy as np
from mathutils import Matrix

from ...collision.mesh import Mesh
from ...collision.results import Box
from ...core.errors import TraverseError
from ..frames import timeline
from ..frames.simulations import first_frame_of, rewind
from .mover_reading import Reader, Reading, Row, Source
from .selection import Selection

SHORTEST_PASS, LONGEST_PASS = 48, 100_000
"""In frames."""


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
        self._simulations = simulations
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
        with timeline.preserve_frame(self._scene) as guard:
            # As far as the playhead at least, so that the cache is left with the frame on screen.
            last = max(2 * index, SHORTEST_PASS, math.ceil(guard.home - self._first))
            rewind(guard, self._simulations)
            self._readings = [
                self._reader.read((self._first + step) / self._stretch, self._sources)
                for step in range(min(last, LONGEST_PASS) + 1)
            ]


def _blend(*readings: Reading, share: float) -> Reading:
    early, late = readings
    if not share:
        return early
    rows, matrices = list(early.rows), early.matrices.copy()
    for number, (source, key, mesh, owner) in enumerate(early.rows):
        if (other := late.numbers.get(key)) is None:
            continue
        matrices[number] += (late.matrices[other] - matrices[number]) * share
        start, end = (Matrix(m[:3, :3]) for m in (early.matrices[number], late.matrices[other]))
        if start != end and start.determinant() * end.determinant() > 0:
            matrices[number, :3, :3] = np.array(start.lerp(end, share))
        later = late.rows[other].mesh
        if mesh and later and mesh is not later and mesh.topology == later.topology:
            vertices = mesh.vertices + (later.vertices.astype(float) - mesh.vertices) * share
            rows[number] = Row(source, key, Mesh(vertices, mesh.triangles, mesh.topology), owner)
    return Reading(early.sources, rows, matrices)
