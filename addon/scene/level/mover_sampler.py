"""The movers of a scene on any frame, read as they are asked for."""

import math
import operator
from collections import OrderedDict
from collections.abc import Iterator, Sequence

import bpy
import numpy as np

from ...collision import affine
from ...collision.affine import Affine
from ...collision.mesh import Piece
from ...collision.movers import Mover, ReadingCost, Shape, Timing
from ...collision.results import Box, boxes_meet
from .. import digests
from ..frames import timeline
from ..frames.evaluation import dependencies
from ..frames.frame_handlers import scripts
from ..frames.simulations import first_frame_of, is_simulated, needs_playback
from ..frames.timing import timing_of
from .mover_reading import VERTICES_A_ROW, Reader, Reading, Row, Source, touching
from .physics_settings import physics_settings
from .playback import Playback
from .selection import Selection
from .survey import Survey

REMEMBERED_ROWS = 200_000
"""About 60 MB, so that a second run in the same world need not read anything."""
BLOCK, REMEMBERED_BLOCKS, CROWD = 1.0, 30_000, 8
"""In metres, and how many answers are kept, each of fewer than so many movers."""
FINGERPRINT_FRAMES = 5
ROWS_A_TICK = 5
VERTICES_A_TICK = 125
OBJECTS_A_TICK = 50
"""How many of each are read in 0.1 ms. Still objects count where the whole scene changes frame."""


class _Group:
    """Sources that are read in the same way."""

    def __init__(
        self, scene: bpy.types.Scene, selection: Selection, sources: list[Source], in_scene: bool
    ) -> None:
        self._reader = Reader(scene, selection, in_scene)
        self._readings: OrderedDict[float, Reading] = OrderedDict()
        self._weight = 0
        self._scene_cost = in_scene * len(scene.objects) / OBJECTS_A_TICK
        first, _ = timeline.frame_range(scene)
        self._reader.read_shapes(first, sources)
        self.first = self._reader.read(first, sources)
        self.survey = Survey(
            scene,
            self.first,
            lambda: Reader(scene, selection, in_scene, reveals=True, with_faces=False),
        )

    def near(self, frame: float, box: Box) -> frozenset[Source]:
        return self.survey.near(frame, box)

    def costs(self, frame: float, box: Box) -> Iterator[ReadingCost]:
        near = self.near(frame, box)
        for source in near:
            rows, vertices = self.first.sizes.get(source, (1, 0))
            ticks = rows / ROWS_A_TICK + vertices / VERTICES_A_TICK + self._scene_cost / len(near)
            yield ReadingCost(
                source.name, ticks, (rows + vertices / VERTICES_A_ROW) / REMEMBERED_ROWS
            )

    def reading(self, frame: float, sources: frozenset[Source]) -> Reading:
        known = self._readings.get(key := timeline.as_stored(frame))
        if known and sources <= known.sources:
            return known
        reading = self._reader.read(frame, sources | known.sources if known else sources)
        self._readings[key] = reading
        self._weight += reading.weight - (known.weight if known else 0)
        while self._weight > REMEMBERED_ROWS and len(self._readings) > 2:
            self._weight -= self._readings.popitem(last=False)[1].weight
        return reading


class MoverSampler:
    def __init__(
        self, guard: timeline.FrameGuard, selection: Selection, sources: list[Source]
    ) -> None:
        self._scene, self._selection, uses = guard.scene, selection, dependencies(guard)
        self._sources = {source.key: source for source in sources}
        self.names = frozenset(source.name for source in sources)
        self.roles = selection.roles_of(source.obj for source in sources)
        self._upstream = uses.upstream(source.obj for source in sources)
        simulations = [block for block in self._upstream if needs_playback(block, guard.scene)]
        self._earliest = first_frame_of(simulations, guard.scene) / timeline.stretch(guard.scene)
        stepped, by_way = uses.downstream(simulations), dict[str, list[Source]]()
        for source in sources:
            is_tied = source.obj in uses.tied_to_scene or source.is_scripted
            way = "playback" if source.obj in stepped else "scene" if is_tied else "scratch"
            by_way.setdefault(way, []).append(source)

        self._groups: dict[_Group | Playback, list[Source]] = {}
        for way, members in by_way.items():
            if way == "playback":
                self._groups[Playback(guard.scene, selection, members, simulations)] = members
            else:
                self._groups[_Group(guard.scene, selection, members, way == "scene")] = members
        self._group_of = {each: group for group, its in self._groups.items() for each in its}
        self._firsts = [group.first for group in self._groups if isinstance(group, _Group)]
        self._first_meshes = {row.key: row.mesh for first in self._firsts for row in first.rows}
        self._shapes: dict[str, Shape] = {}
        self._near: dict[object, list[Mover]] = {}

    def within(self, frame: float, box: Box) -> list[Mover]:
        if not math.isfinite(sum(box)):
            return self._read_within(frame, box)
        # A tick asks several times about much the same place, and a search plays it many times.
        low, high = (
            (math.floor(at / BLOCK) for at in box[:3]),
            (math.ceil(at / BLOCK) for at in box[3:]),
        )
        blocks = *low, *high
        if (near := self._near.get(key := (timeline.as_stored(frame), blocks))) is None:
            near = self._read_within(frame, tuple(BLOCK * each for each in blocks))
            if len(self._near) > REMEMBERED_BLOCKS:
                self._near.clear()
            if len(near) < CROWD and not any(each.deforms for each in near):
                self._near[key] = near
        return [each for each in near if boxes_meet(each.box, box)]

    def _read_within(self, frame: float, box: Box) -> list[Mover]:
        found = []
        for group in self._groups:
            if sources := group.near(frame, box):
                reading = group.reading(frame, sources)
                for number in touching(reading.boxes, box).tolist():
                    if reading.rows[number].source in sources:
                        found.append(self._mover(reading, number))
        return sorted(found, key=operator.attrgetter("key"))

    def find(self, frame: float, key: str) -> Mover | None:
        name = key
        while name and name not in self._sources:
            name = name.rpartition(" / ")[0]
        if not name:
            return None
        source = self._sources[name]
        reading = self._group_of[source].reading(frame, frozenset([source]))
        return self._mover(reading, reading.numbers[key]) if key in reading.numbers else None

    def prefetch(self, frames: Sequence[float], box: Box) -> None:
        with timeline.preserve_frame(self._scene):
            for frame in frames:
                for group in self._groups:
                    if sources := group.near(frame, box):
                        group.reading(frame, sources)

    def costs(self, frame: float, box: Box) -> list[ReadingCost]:
        """A simulation is played once for a whole run, so no frame of it is dearer than another."""
        groups = (group for group in self._groups if isinstance(group, _Group))
        return sorted(cost for group in groups for cost in group.costs(frame, box))

    def timings(self) -> dict[str, Timing]:
        with timeline.preserve_frame(self._scene) as guard:
            upstream = dependencies(guard).upstream
            return {
                each.name: timing_of(upstream([each.obj]), self._scene, each.is_scripted)
                for each in self._sources.values()
            }

    def fingerprint(self) -> object:
        scene, readings = self._scene, list(self._firsts)
        seen = {row.source for first in self._firsts for row in first.rows}
        frames = np.linspace(*timeline.frame_range(scene), FINGERPRINT_FRAMES)[1:].tolist()
        simulations = [block for block in self._upstream if is_simulated(block, scene)]
        with timeline.preserve_frame(scene) as guard:
            physics = physics_settings(guard, simulations) if simulations else None
            # Those that are simulated, or hidden at first.
            if unseen := [source for source in self._sources.values() if source not in seen]:
                reader = Reader(scene, self._selection, in_scene=True, reveals=True)
                readings.append(reader.read(self._earliest, unseen))
            for group in self._groups:
                if isinstance(group, _Group) and group.survey.watched:
                    readings += [group.reading(frame, group.survey.watched) for frame in frames]
        looks = [
            {
                row.key: (_contents(row), matrix.tobytes())
                for row, matrix in zip(reading.rows, reading.matrices, strict=True)
            }
            for reading in readings
        ]
        is_scripted = any(source.is_scripted for source in self._sources.values())
        causes = digests.of_animation(self._upstream), physics, is_scripted and scripts()
        return looks, sorted(self._sources), causes

    def _mover(self, reading: Reading, number: int) -> Mover:
        source, key, mesh, owner = reading.rows[number]
        shape = source.shape or self._shapes.get(key)
        if mesh and owner and (shape is None or shape.pieces[0].mesh is not mesh):
            piece = Piece(owner, mesh)
            shape = self._shapes[key] = Shape([piece], self._first_pose(key))
        assert shape
        matrix, box = affine.from_array(reading.matrices[number]), reading.boxes[number].tolist()
        deforms = bool(mesh) and mesh is not self._first_meshes.get(key)
        return Mover(key, source.name, shape, matrix, tuple(box), deforms)

    def _first_pose(self, key: str) -> Affine:
        for first in self._firsts:
            if key in first.numbers:
                return affine.from_array(first.matrices[first.numbers[key]])
        return affine.IDENTITY


def _contents(row: Row) -> object:
    """The meshes themselves: while they live, equal ones are read as these."""
    pieces = row.source.shape.pieces if row.source.shape else ()
    return row.mesh, row.owner, [(each.mesh, each.owner, each.matrix.tobytes()) for each in pieces]
