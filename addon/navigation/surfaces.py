"""The places where a capsule can stand, on a grid of columns, with floors above floors.

They are rasterised a tile at a time, when first asked for.
"""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..collision.sight import Sight
from ..core.vectors import Floats, Vec2, Vec3
from ..kinematics.capsule import Capsule
from ..kinematics.depenetration import resolve_penetration
from ..kinematics.ground import Footing, settle
from ..kinematics.inside_solid import walls_round
from ..routes.steering import Meter
from ..simulation.settings import Settings
from . import raster
from .hazards import Hazards
from .memo import Rectangle, around, memo_of
from .raster import BLOCK, TILE, WIDTH
from .stage import Stage

CELL = 1.4
"""In radii. Two capsules in one cell then overlap, so no wall can be between them."""
LAYER = 1.6
"""In radii. Feet that are nearer than this in height, in one column, are in one place."""
SIGHT = 100.0

Column = tuple[int, int]


@dataclass(slots=True, eq=False)
class Floor:
    column: Column
    feet: Vec3
    slope: Vec2
    area: float
    depth: int
    is_covered: bool
    is_open: bool
    """As `raster.Floors` has them."""
    block: "tuple[Floor, ...] | None" = None
    """The square of open floor that it is part of."""
    footing: Footing | None = None
    is_cramped: bool = False
    """Both are found when first asked for, and last as long as its tile."""


class Patch(NamedTuple):
    """The floors at about one height in the columns of a block: something to aim for."""

    floor: Floor
    area: float


@dataclass(slots=True)
class Tile:
    floors: dict[Column, list[Floor]] = field(default_factory=dict)
    """From the top down."""
    patches: list[Patch] = field(default_factory=list)
    near_ends: dict[tuple[int, int, int], list[tuple[int, Floor]]] = field(default_factory=dict)
    """For a way and a line of columns that runs that way, the floors that begin, and where."""


class Surfaces:
    def __init__(
        self, stage: Stage, settings: Settings, height: float, meter: Meter, through: Vec3
    ) -> None:
        """With a locked axis, a row of columns goes `through` a point."""
        world, self.hazards = stage.still, Hazards(stage, settings)
        self.world = world
        self.cell, self.layer = CELL * settings.radius, LAYER * settings.radius
        self.level, self.meter, self._settings = world.solid, meter, settings
        self.sight = Sight(world.solid.grid)
        self._capsule = Capsule.of(settings, world.solid, height)
        locked = self._capsule.locked or (0, 0)
        self._origin = through[0] * locked[0], through[1] * locked[1]
        low, high = world.solid.grid.bounds()
        self.low, self.high = low.tolist(), high.tolist()
        self.memo = memo_of(world, (settings, height, self._origin, self.hazards.key))
        self.tiles: dict[Column, Tile] = {}
        """Those that have been asked for."""
        self._floors: dict[Column, list[Floor]] = {}

    def column_of(self, x: float, y: float) -> Column:
        return round((x - self._origin[0]) / self.cell), round((y - self._origin[1]) / self.cell)

    def middle_of(self, column: Column) -> tuple[float, float]:
        return self._origin[0] + column[0] * self.cell, self._origin[1] + column[1] * self.cell

    def tile(self, index: Column) -> Tile:
        if (tile := self.tiles.get(index)) is None:
            tile = self.memo.get(("tile", index), self.meter, lambda: self._rasterise(index))
            self.tiles[index] = tile
            self._floors |= tile.floors
        return tile

    def floors(self, column: Column) -> list[Floor]:
        index = column[0] // TILE, column[1] // TILE
        return (self.tiles.get(index) or self.tile(index)).floors.get(column, _NONE)

    def at(self, column: Column) -> list[Vec3]:
        """The feet on each floor of a column, from the top down."""
        return [floor.feet for floor in self.floors(column)]

    def nearest(self, column: Column, z: float, reach: float = 0.0) -> Floor | None:
        """Of two at one height, that which is inside less."""
        found, least = None, reach or self.layer
        for floor in self._floors.get(column) or self.floors(column):
            if (away := abs(floor.feet[2] - z)) < least - 0.01:
                found, least = floor, away
        return found

    def floor_at(self, feet: Vec3) -> Floor | None:
        return self.nearest(self.column_of(feet[0], feet[1]), feet[2])

    def near_ends(self, start: Column, way: Column, count: int, width: int) -> list[Floor]:
        """Where floors begin, along so many columns of a line and `width` more to each side."""
        (x, y), (u, v), found = start, way, []
        first, last = x * u + y * v + 1, x * u + y * v + (u * u + v * v) * count
        xs, ys = (
            range(
                (min(at, at + by * count) - width) // TILE,
                (max(at, at + by * count) + width) // TILE + 1,
            )
            for at, by in ((x, u), (y, v))
        )
        lines = [(u, v, x * v - y * u + aside) for aside in (0, -1, 1)[: 1 + 2 * width]]
        for index in itertools.product(xs, ys):
            ends = (self.tiles.get(index) or self.tile(index)).near_ends
            for line in lines:
                found += [floor for along, floor in ends.get(line, ()) if first <= along <= last]
        return found

    def stand(self, floor: Floor) -> Footing | None:
        """A wall beside it only nudges the place aside, within its column."""
        if floor.footing or floor.is_cramped:
            return floor.footing
        placed = resolve_penetration(self._capsule, floor.feet, floor.feet, floor.feet[2])
        if placed and not placed.support:
            placed = settle(self._capsule, placed, floor.feet[2] - self.layer)
        # The edge of a step may have lifted it onto another floor.
        if placed and placed.support and self.column_of(*placed.position[:2]) == floor.column:
            is_here = self.floor_at(placed.position) is self.floor_at(floor.feet)
            floor.footing = Footing.on(placed.position, placed.support) if is_here else None
        floor.is_cramped = not (floor.footing or floor.is_open)
        return floor.footing

    def has_room(self, floor: Floor, depth: int) -> bool:
        return floor.depth <= depth and (floor.is_open or self.stand(floor) is not None)

    def is_buried(self, floor: Floor, depth: int) -> bool:
        """Whether it is inside a block, for one who starts inside `depth` closed meshes."""
        if floor.depth > depth or not floor.is_covered or depth:
            return floor.depth > depth

        def make() -> tuple[bool, Rectangle]:
            self.meter.ticks += 1
            walls = walls_round(self.sight, floor.feet, self._settings)
            seen = (
                around([wall.point for wall in walls], 1) if walls else around([floor.feet], SIGHT)
            )
            return bool(walls), seen

        return self.memo.get(("buried", floor.feet), self.meter, make)

    def _rasterise(self, index: Column) -> tuple[Tile, Rectangle]:
        settings, first = self._settings, (index[0] * TILE - 1, index[1] * TILE - 1)
        x, y = (middle - self.cell / 2 for middle in self.middle_of(first))
        rectangle = x, y, x + WIDTH * self.cell, y + WIDTH * self.cell
        sources = self.level.grid.under(*rectangle)
        margin = 2 * self.cell  # For standing on its floors.
        rectangle = x - margin, y - margin, rectangle[2] + margin, rectangle[3] + margin
        if not sources:
            return Tile(), rectangle
        # In order of name, or a tile would depend on which other objects share a mesh.
        sources.sort(key=lambda source: (source[0].owner.name, source[0].matrix.tobytes()))
        parts = [
            piece.corners(runs)[:, :: -1 if piece.is_mirrored else 1] for piece, runs in sources
        ]
        corners = (np.concatenate(parts) - (x, y, 0)) / (self.cell, self.cell, 1)
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        step = 0.95 * min(settings.step_height, settings.snap_distance)
        heights = self._capsule.height, settings.height, 0.8 * self.layer

        def in_metres(points: Floats) -> Floats:
            return np.asarray(points * (self.cell, self.cell, 1) + (x, y, 0))

        def barred(points: Floats, height: float = settings.height) -> raster.Flags:
            return np.array(
                [hazards.bar(tuple(p), height) for p in in_metres(points).tolist()], bool
            )

        hazards, limits = (
            self.hazards,
            raster.Limits(self.cell, self._capsule.ground_z, step, *heights),
        )
        has_hazards = hazards.are_near(*rectangle)
        found = raster.floors_of(corners, owners, limits, barred if has_hazards else None)
        feet, is_kept = in_metres(found.points), np.ones(len(found.points), bool)
        if has_hazards:
            is_kept[~found.is_open] = ~barred(found.points[~found.is_open], self._capsule.height)
        feet[:, 2] += settings.radius * (1 / found.normal_z - 1)
        return self._tile(found, feet, first, is_kept), rectangle

    def _tile(
        self, found: raster.Floors, feet: Floats, first: Column, is_kept: raster.Flags
    ) -> Tile:
        xs, ys = np.divmod(found.columns, WIDTH)
        columns = zip((xs + first[0]).tolist(), (ys + first[1]).tolist(), strict=True)
        traits = (
            each.tolist() for each in (found.areas, found.depths, found.is_covered, found.is_open)
        )
        points, slopes = (map(tuple, each.tolist()) for each in (feet, found.slopes))
        floors = list(map(Floor, columns, points, slopes, *traits))
        for members in found.blocks.tolist():
            block = tuple(floors[number] for number in members)
            for floor in block:
                floor.block = block
        order = np.lexsort((found.depths, -feet[:, 2].round(2)))
        order = order[((np.minimum(xs, ys) > 0) & (np.maximum(xs, ys) <= TILE) & is_kept)[order]]
        tile = Tile()
        for number in order.tolist():
            tile.floors.setdefault(floors[number].column, []).append(floors[number])
        for u, v in raster.WAYS if len(order) else ():
            rise = self._settings.radius * math.hypot(u, v)
            begins = np.zeros(len(is_kept), bool)
            begins[is_kept] = raster.near_ends(
                found.columns[is_kept], feet[is_kept, 2], (u, v), rise
            )
            ends = order[begins[order]]
            for number in ends.tolist():
                x, y = floors[number].column
                tile.near_ends.setdefault((u, v, x * v - y * u), []).append(
                    (x * u + y * v, floors[number])
                )

        layers = np.floor(feet[order, 2] / (2 * self.layer)).astype(np.intp)
        squares = ((xs[order] - 1) // BLOCK * WIDTH + (ys[order] - 1) // BLOCK) * 2 + (
            found.depths[order] > 0
        )
        patches = np.unique(layers * 2 * WIDTH**2 + squares, return_inverse=True)[1]
        by_size = np.lexsort((-found.areas[order].round(3), ~found.is_open[order], patches))
        largest = order[by_size[np.unique(patches[by_size], return_index=True)[1]]]
        areas = np.bincount(patches, found.areas[order]).tolist()
        tile.patches.extend(map(Patch, (floors[number] for number in largest.tolist()), areas))
        return tile

    def tiles_near(self, point: Vec3, reach: float) -> list[Column]:
        low, high = (self.column_of(point[0] + by, point[1] + by) for by in (-reach, reach))
        xs, ys = (range(low[axis] // TILE, high[axis] // TILE + 1) for axis in (0, 1))
        return [(x, y) for x in xs for y in ys]


_NONE: list[Floor] = []
