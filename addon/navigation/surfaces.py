"""The floors of some geometry, on a grid of columns, with floors above floors.

They are rasterised a tile at a time, when first asked for.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..collision.sight import Sight
from ..collision.solid import Solid
from ..core.vectors import STILL, Floats, Integers, Vec2, Vec3
from ..kinematics.capsule import Capsule
from ..kinematics.depenetration import resolve_penetration
from ..kinematics.ground import Footing, settle
from ..kinematics.inside_solid import LARGEST_BLOCK, walls_round
from ..routes.steering import Meter
from ..simulation.settings import Settings
from . import raster
from .hazards import Hazards
from .memo import Memo, Rectangle, around
from .raster import BORDER, DIRECTIONS, TILE, WIDTH, Flags
from .topology import FAR, Topology, topology_of

CELL = 1.4
"""In radii. Two capsules in one cell then overlap, so no wall can be between them."""
LAYER = 1.6
"""In radii. Feet that are nearer than this in height, in one column, are in one place."""
FLOORS_A_TICK = 8
"""So many are rasterised in the time of a tick."""

Column = tuple[int, int]
Objects = NDArray[Any]
"""A tile's floors, and then None for the index -1."""


@dataclass(slots=True, eq=False)
class Floor:
    column: Column
    feet: Vec3
    slope: Vec2 = STILL
    area: float = 0.0
    depth: int = 0
    is_covered: bool = False
    layer: int = FAR
    is_gate: bool = True
    """As `raster.Floors` and `Topology` have them. Layer 0 is clear."""
    patch: "Patch | None" = None
    """None in a tile's border, where it stands for a floor of the next tile."""
    sure: "list[Floor | None] | tuple[()]" = ()
    """In each of `DIRECTIONS`, the floor that is walked to with no proof."""
    beside: "list[Floor | None] | tuple[()]" = ()
    """To each side, the floor that may be walked to, unless all four are sure."""
    owner: "Floor | None" = None
    """The clear floor that it is a rim of."""


@dataclass(slots=True, eq=False)
class Patch:
    """The floors that are joined within a few columns: somewhere to set out from, or to aim for."""

    floors: list[Floor]
    """Those that may be stood on, the nearest to the middle first. A rim has none."""
    box: tuple[float, ...]
    body: Hashable = None
    """What carries it, if it moves."""
    onward: int = 0
    """A bit for each of `DIRECTIONS` in which clear floor goes on, and no lower."""
    backed: int = 0
    """The same, at any height."""
    brinks: list[tuple[Vec3, Vec2]] = field(default_factory=list)
    """For each side on which it ends with no wall: a place there, and the direction out."""
    medium: str = ""
    """The mode in which a character floats there, if it has no floor."""

    @property
    def area(self) -> float:
        return sum(floor.area for floor in self.floors)

    @classmethod
    def of(cls, floor: Floor, body: Hashable = None) -> "Patch":
        """Of one place that the raster does not have."""
        floor.patch = cls([floor], (*floor.feet, *floor.feet), body)
        return floor.patch


class Tile(NamedTuple):
    floors: dict[Column, list[Floor]]
    """From the top down."""
    patches: list[Patch]
    boxes: Floats
    backed: Integers
    """Both have a row for each of the patches."""


class Surfaces:
    def __init__(
        self,
        level: Solid,
        hazards: Hazards,
        settings: Settings,
        height: float,
        through: Vec3,
        memo: Memo,
        meter: Meter,
        body: Hashable = None,
    ) -> None:
        """It has the floors with a height of room. A locked axis has one row, `through` a point."""
        self.level, self.hazards, self.settings, self.body = level, hazards, settings, body
        self.cell, self.layer = CELL * settings.radius, LAYER * settings.radius
        self.sight, self.memo, self.meter = Sight(level.grid), memo, meter
        self.capsule = Capsule.of(settings, level, height)
        locked = self.capsule.locked or STILL
        self._origin = through[0] * locked[0], through[1] * locked[1]
        self.tiles: dict[Column, Tile] = {}
        """Those that have been asked for."""

    @functools.cached_property
    def bounds(self) -> list[list[float]]:
        """The low corner and the high."""
        return [each.tolist() for each in self.level.grid.bounds()]

    def column_of(self, x: float, y: float) -> Column:
        return round((x - self._origin[0]) / self.cell), round((y - self._origin[1]) / self.cell)

    def middle_of(self, column: Column) -> tuple[float, float]:
        return self._origin[0] + column[0] * self.cell, self._origin[1] + column[1] * self.cell

    def tile(self, index: Column) -> Tile:
        if (tile := self.tiles.get(index)) is None:
            key = "tile", self.body, index
            tile = self.tiles[index] = self.memo.get(key, self.meter, lambda: self._made(index))
        return tile

    def tiles_over(self, x0: float, y0: float, x1: float, y1: float) -> Iterator[Column]:
        low, high = list(self.column_of(x0, y0)), list(self.column_of(x1, y1))
        if (locked := self.settings.locked_index) is not None:
            low[locked] = high[locked] = 0
        xs, ys = (range(low[axis] // TILE, high[axis] // TILE + 1) for axis in (0, 1))
        return itertools.product(xs, ys)

    def floors(self, column: Column) -> list[Floor]:
        return self.tile((column[0] // TILE, column[1] // TILE)).floors.get(column, _NONE)

    def floor_at(self, feet: Vec3) -> Floor | None:
        floors = self.floors(self.column_of(feet[0], feet[1]))
        if len(floors) > 1:
            floors = [min(floors, key=lambda floor: math.dist(floor.feet, feet))]
        return floors[0] if floors and abs(floors[0].feet[2] - feet[2]) < self.layer else None

    def own(self, floor: Floor | None) -> Floor | None:
        """One in a tile's border stands for a floor of the next tile."""
        return floor if floor is None or floor.patch else self.floor_at(floor.feet)

    def stand(self, floor: Floor) -> Footing | None:
        """A wall beside it only nudges the place aside, within its column."""

        def make() -> tuple[Footing | None, Rectangle]:
            self.meter.ticks += 2
            placed = resolve_penetration(self.capsule, floor.feet, floor.feet, floor.feet[2])
            if placed and not placed.support:
                placed = settle(self.capsule, placed, floor.feet[2] - self.layer)
            # The edge of a step may have lifted it onto another floor.
            is_here = placed and (not floor.layer or self.floor_at(placed.position) is floor)
            found = (
                Footing.on(placed.position, placed.support) if placed and placed.support else None
            )
            return found if is_here else None, around([floor.feet], 4 * self.cell)

        return self.memo.get(("stand", self.body, floor.feet), self.meter, make)

    def is_buried(self, floor: Floor, depth: int) -> bool:
        """Whether it is inside a block, for one who starts inside `depth` closed meshes."""
        if floor.depth > depth or not floor.is_covered or depth:
            return floor.depth > depth

        def make() -> tuple[bool, Rectangle]:
            self.meter.ticks += 1
            walls = [wall.point for wall in walls_round(self.sight, floor.feet, self.settings)]
            return bool(walls), around(walls, 1) if walls else around([floor.feet], LARGEST_BLOCK)

        return self.memo.get(("buried", self.body, floor.feet), self.meter, make)

    def _made(self, index: Column) -> tuple[Tile, Rectangle]:
        settings, first = self.settings, (index[0] * TILE - BORDER, index[1] * TILE - BORDER)
        x, y = (middle - self.cell / 2 for middle in self.middle_of(first))
        rectangle = around([(x, y), (x + WIDTH * self.cell, y + WIDTH * self.cell)], self.cell)
        if not (sources := self.level.grid.under(*rectangle)):
            return _EMPTY, rectangle
        # In order of name, or a tile would depend on which other objects share a mesh.
        sources.sort(key=lambda source: (source[0].owner.name, source[0].matrix.tobytes()))
        parts = [
            piece.corners(runs)[:, :: -1 if piece.is_mirrored else 1] for piece, runs in sources
        ]
        corners = (np.concatenate(parts) - (x, y, 0)) / (self.cell, self.cell, 1)
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        step = 0.95 * min(settings.step_height, settings.snap_distance)
        heights = self.capsule.height, settings.height, 0.8 * self.layer
        limits = raster.Limits(self.cell, settings.radius, self.capsule.ground_z, step, *heights)
        if (found := raster.floors_of(corners, owners, limits)) is None:
            return _EMPTY, rectangle
        self.meter.ticks += (len(found.columns) + len(corners) / 4) / FLOORS_A_TICK
        feet = found.points * (self.cell, self.cell, 1) + (x, y, 0)
        columns = np.column_stack(np.divmod(found.columns, WIDTH)) + first
        joined, is_kept = self._joined(found, feet, columns, step)
        feet[:, 2] += settings.radius * (1 / found.normal_z - 1)
        is_own = (columns // TILE == index).all(axis=1) & is_kept
        return self._tile(found, joined, feet, columns, is_own), rectangle

    def _joined(
        self, found: raster.Floors, feet: Floats, columns: Integers, step: float
    ) -> tuple[Topology, Flags]:
        """With the floors that count: those on the locked axis, and out of harm's way."""
        settings, is_kept = self.settings, np.ones(len(feet), bool)
        is_clear = found.is_whole & found.is_roomy & ~found.is_crowded
        if (locked := settings.locked_index) is not None:
            is_kept = columns[:, locked] == 0
        if (is_barred := self.hazards.bar_each(feet, settings.height)).any():
            is_kept[is_barred] &= ~self.hazards.bar_each(feet[is_barred], self.capsule.height)
        waist = min(1.1 * max(settings.step_height, settings.radius), 0.9 * self.capsule.height)

        def are_walled(numbers: Integers, others: Integers, sides: Integers) -> Flags:
            starts = feet[numbers]
            ends = np.where(others[:, None] < 0, starts + self.cell * _SIDES[sides], feet[others])
            starts[:, 2] = ends[:, 2] = np.maximum(starts[:, 2], ends[:, 2]) + waist
            return self.sight.are_blocked(starts, ends)

        steepest = max(settings.step_height, settings.snap_distance)
        steepest += self.cell * min(self.capsule.max_gradient, 2.0) / 2
        is_clear &= is_kept & ~is_barred
        return topology_of(found, is_clear, is_kept, (step, steepest), are_walled), is_kept

    def _tile(
        self, found: raster.Floors, joined: Topology, feet: Floats, columns: Integers, is_own: Flags
    ) -> Tile:
        vectors = (map(tuple, each.tolist()) for each in (columns, feet, found.slopes))
        traits = found.areas, found.depths, found.is_covered, joined.layers, joined.is_gate
        floors = list(map(Floor, *vectors, *(each.tolist() for each in traits)))
        objects = np.array([*floors, None], object)
        own = np.flatnonzero(is_own)
        for name, links, is_needed in (
            ("sure", joined.sure.T, joined.layers == 0),
            ("beside", joined.beside.T, (joined.beside != joined.sure[:4]).any(axis=0)),
            ("owner", joined.owners, joined.layers > 0),
        ):
            numbers = own[is_needed[own]]
            for floor, linked in zip(
                objects[numbers], objects[links[numbers]].tolist(), strict=True
            ):
                setattr(floor, name, linked)
        by_column: dict[Column, list[Floor]] = {}
        for floor in objects[own[np.argsort(-feet[own, 2], kind="stable")]]:
            by_column.setdefault(floor.column, []).append(floor)
        patches = self._patches(objects, own, joined, feet) if len(own) else []
        boxes = np.reshape([each.box for each in patches], (-1, 6))
        return Tile(by_column, patches, boxes, np.array([each.backed for each in patches], int))

    def _patches(
        self, objects: Objects, own: Integers, joined: Topology, feet: Floats
    ) -> list[Patch]:
        labels = np.unique(joined.patches[own], return_inverse=True)[1]
        is_member = ((joined.layers == 0) | joined.is_gate)[own]
        sizes = np.bincount(labels)
        middles = np.column_stack([np.bincount(labels, axis) for axis in feet[own].T])
        offsets = np.abs(feet[own] - (middles / sizes[:, None])[labels]).sum(axis=1).round(3)
        order = np.lexsort((offsets, joined.layers[own] > 0, ~is_member, labels))
        own, starts = own[order], np.cumsum(sizes) - sizes
        # A rim does not count towards the box.
        points = feet[np.where(is_member[order], own, np.repeat(own[starts], sizes))]
        boxes = np.hstack(
            [np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)]
        )
        ends = np.tile(own[starts], (len(DIRECTIONS), 1))
        for _ in range(BORDER):
            ends = np.where(ends < 0, -1, np.take_along_axis(joined.sure, ends, 1))
        rises, bits = feet[ends, 2] - feet[own[starts], 2], 1 << np.arange(len(DIRECTIONS))[:, None]
        onward = (bits * ((ends >= 0) & (rises > -self.cell / 4))).sum(axis=0)
        backed = (bits * (ends >= 0)).sum(axis=0)
        floors, counts, patches = objects[own].tolist(), np.bincount(labels, is_member), []
        rows = starts, sizes, counts.astype(int), boxes, onward, backed
        for first, size, count, box, *sides in zip(*(each.tolist() for each in rows), strict=True):
            patches.append(Patch(floors[first : first + count], tuple(box), self.body, *sides))
            for floor in floors[first : first + size]:
                floor.patch = patches[-1]
        self._add_brinks(objects, joined)
        return [patch for patch in patches if patch.floors]

    def _add_brinks(self, floors: Objects, joined: Topology) -> None:
        """That of a rim belongs to the patch of its clear floor."""
        owners = np.where(joined.owners < 0, np.arange(len(joined.owners)), joined.owners)
        for side, is_brink in zip(DIRECTIONS, joined.brinks, strict=False):
            places = defaultdict[Patch | None, list[Vec3]](list)
            for floor, owner in zip(floors[:-1][is_brink], floors[owners[is_brink]], strict=True):
                places[owner.patch].append(floor.feet)
            for patch, feet in places.items():
                if patch and self.capsule.in_plane(*side) == side:
                    patch.brinks.append((sorted(feet)[len(feet) // 2], side))


_NONE: list[Floor] = []
_EMPTY = Tile({}, [], np.empty((0, 6)), np.empty(0, int))
_SIDES = np.array([(*side, 0) for side in DIRECTIONS[:4]], float)
