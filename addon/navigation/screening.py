"""What is worth trying for from a patch: other patches, things to touch, and the fall off a brink.

It goes by boxes and by each move's reach, in NumPy, so that few tries are left to be played.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..collision.mesh import boxes_of
from ..collision.roles import CHECKPOINT, KILL, LADDER, LAUNCH, WATER
from ..collision.surface_tree import SurfaceTree
from ..core.vectors import DOWN, Floats, Integers, Vec2, Vec3, along, between, unit
from . import flights
from .gaps import Reach
from .hazards import meets
from .memo import Rectangle, around
from .moves import OTHER, Move, buttons_of, hardest
from .nav_mesh import NavMesh
from .raster import DIRECTIONS, TILE, Flags
from .surfaces import Floor, Patch, Surfaces, Tile
from .topology import BLOCK

FURTHEST = 60.0
"""In metres. No gap is tried that is wider."""
DEEPEST_FALL, LONGEST_SLIDE = 1000.0, 40
"""In metres, and in cells: how far a fall off a brink is followed."""
PAIRS_A_TICK = 2000
ALL_ROUND = 2 ** len(DIRECTIONS) - 1
_BITS = np.zeros((3, 3), int)
for _number, _direction in enumerate(DIRECTIONS):
    _BITS[_direction] = 1 << _number

Pair = tuple[Patch, float, float]
"""A target, with the least gap and the least rise to it."""


@dataclass(slots=True, eq=False)
class Mark(Patch):
    """A place to aim for that is no floor."""

    key: Hashable = None
    """Equal for those that are too near to be worth trying for apart."""
    leads_to: Patch | None = None
    """It is needless once that has been reached."""
    hardest: float = math.inf
    """The rank of the hardest move that is worth trying for it."""


class Screen:
    def __init__(self, mesh: NavMesh) -> None:
        self._mesh, settings, names = mesh, mesh.settings, frozenset(mesh.moves)
        self.reaches: dict[Move, Reach] = {}
        """Of the moves that can be tried, the plainest first."""
        for move in (*mesh.moves.values(), OTHER):
            if move.reach:
                self.reaches[move] = move.reach(settings, names)
            elif move is not OTHER or buttons_of(move, settings):
                if learnt := flights.flights_of(settings, names, move):
                    hands = flights.hands_of(settings, move)
                    self.reaches[move] = flights.reach_of(settings, learnt, hands)
        self.direct = [move for move in self.reaches if not move.origins]
        direct = [self.reaches[move] for move in self.direct]
        self.reach = Reach(
            settings,
            max(each.top for each in direct),
            lambda rises: np.minimum(np.max([r.at_each(rises) for r in direct], axis=0), FURTHEST),
        )
        """Of any move that goes straight there."""
        self._block = BLOCK * mesh.surfaces.cell
        self._pieces = [*mesh.ladders, *(p for p in mesh.volumes if len(p.mesh.triangles))]
        self._boxes, self._trees = boxes_of(self._pieces), dict[int, SurfaceTree]()

    def tiles_near(self, box: Sequence[float], reach: float) -> list[Tile]:
        surfaces, (x0, y0, _, x1, y1, _) = self._mesh.surfaces, box
        indices = surfaces.tiles_over(x0 - reach, y0 - reach, x1 + reach, y1 + reach)
        return [tile for tile in map(surfaces.tile, indices) if tile.patches]

    def carried_near(self, box: Sequence[float], reach: float) -> Iterator[Patch]:
        """The patches of the movers that come within a reach of a box."""
        near = self._mesh.tracks_near(box, reach)
        for key, body in self._mesh.bodies.items():
            if body.track in near and isinstance(key, tuple):
                yield from self._mesh.patches_of(key)

    def pairs(self, source: Patch) -> list[Pair]:
        mesh, far = self._mesh, self.reach.furthest
        surfaces, (column, row) = mesh.surfaces_of(source.body), source.floors[0].column
        own = self._table(surfaces, (column // TILE, row // TILE)).get(source)
        box = mesh.box_of(source)
        targets = [p for p in self.carried_near(box, far) if p.body != source.body]
        if own is None or mesh.is_live(source):
            # Where a door or a hazard cuts a floor, the raster does not know which end is near.
            targets += [patch for tile in self.tiles_near(box, far) for patch in tile.patches]
            own = own if source.body else None
        if not targets or (source.body and source.onward == ALL_ROUND):
            return own or []
        boxes = np.array([mesh.box_of(each) for each in targets])
        backed = [0 if source.body or mesh.is_live(each) else each.backed for each in targets]
        [found] = self._within_reach(
            np.array([box]), np.zeros(1, int), targets, boxes, np.array(backed)
        )
        return [*(own or ()), *found]

    def _table(self, surfaces: Surfaces, index: tuple[int, int]) -> dict[Patch, list[Pair]]:
        def make() -> tuple[dict[Patch, list[Pair]], Rectangle]:
            tile, size = surfaces.tile(index), TILE * surfaces.cell
            x, y = surfaces.middle_of((index[0] * TILE, index[1] * TILE))
            rectangle = around([(x, y), (x + size, y + size)], self.reach.furthest)
            # A tile that is made again has new patches, so this depends on the whole of each.
            whole = around([rectangle[:2], rectangle[2:]], size + 5 * surfaces.cell)
            if not tile.patches:
                return {}, whole
            tiles = [surfaces.tile(each) for each in surfaces.tiles_over(*rectangle)]
            targets = [patch for each in tiles for patch in each.patches]
            boxes, backed = (np.concatenate(rows) for rows in [*zip(*tiles, strict=True)][2:])
            onward = np.array([patch.onward for patch in tile.patches])
            pairs = self._within_reach(tile.boxes, onward, targets, boxes, backed)
            return dict(zip(tile.patches, pairs, strict=True)), whole

        return surfaces.memo.get(
            ("pairs", surfaces.body, index, *self.direct), surfaces.meter, make
        )

    def _within_reach(
        self,
        sources: Floats,
        onward: Integers,
        targets: list[Patch],
        boxes: Floats,
        backed: Integers,
    ) -> list[list[Pair]]:
        """Less those with more floor to walk first, at either end."""
        self._mesh.meter.ticks += 4 + len(sources) * len(boxes) / PAIRS_A_TICK
        away, rise = gaps_between(sources[:, None], boxes)
        rows, columns = np.nonzero(away <= self.reach.at_each(rise))
        away, rise = away[rows, columns], rise[rows, columns]
        offsets = (boxes[:, :2] + boxes[:, 3:5])[columns] - (sources[:, :2] + sources[:, 3:5])[rows]
        x, y = (
            (np.sign(offsets) * (np.abs(offsets) > 0.41 * np.abs(offsets[:, ::-1]))).astype(int).T
        )
        is_near_end = (onward[rows] & _BITS[x, y] == 0) & (backed[columns] & _BITS[-x, -y] == 0)
        drop = sources[rows, 2] - boxes[columns, 5]
        is_over = (np.maximum(rise, drop) > self._mesh.settings.height) & (away < 1.5 * self._block)
        found: list[list[Pair]] = [[] for _ in sources]
        kept = (each[is_near_end | is_over].tolist() for each in (rows, columns, away, rise))
        for row, column, gap, height in zip(*kept, strict=True):
            found[row].append((targets[column], gap, height))
        return found

    def within(self, origins: Floats, reach: Reach, boxes: Floats) -> Flags:
        """Which boxes a move might get to from any of some places."""
        away, rise = gaps_between(np.hstack([origins, origins])[:, None], boxes)
        return np.asarray((away <= reach.at_each(rise)).any(axis=0))

    def mark(self, kind: Hashable, feet: Vec3, body: Hashable = None, size: float = 1) -> Mark:
        surfaces, (x, y, z), width = self._mesh.surfaces, feet, size * self._block
        key = kind, round(x / width), round(y / width), round(z / self._mesh.settings.height)
        floor = Floor(surfaces.column_of(x, y), feet)
        floor.patch = mark = Mark([floor], (*feet, *feet), body, key=key)
        return mark

    def pair_with(self, source: Patch, mark: Mark) -> Iterator[Pair]:
        """Unless it is out of reach, or can be walked nearer to."""
        one, other = self._mesh.box_of(source), self._mesh.box_of(mark)
        away = math.hypot(*(max(other[n] - one[n + 3], one[n] - other[n + 3], 0) for n in (0, 1)))
        dx, dy, _ = between(source.floors[0].feet, mark.box[:3])  # type: ignore[arg-type]
        x, y = (int(math.copysign(abs(a) > 0.41 * abs(b), a)) for a, b in ((dx, dy), (dy, dx)))
        is_moving = source.body or mark.body or self._mesh.is_live(source)
        if is_moving or away < self._block or not source.onward & _BITS[x, y]:
            yield mark, 0.0 if source.medium and source.brinks else away, other[2] - one[5]

    def things(self, source: Patch, seconds: float, roles: set[str]) -> Iterator[Pair]:
        """Ladders, pads and the like are simply gone to, to see what comes of it."""
        mesh, far = self._mesh, self.reach.furthest
        if not self._pieces:
            return
        box, settings = mesh.box_of(source), mesh.settings
        low, high = np.subtract(box[:3], (far, far, DEEPEST_FALL)), np.add(box[3:], far)
        for number in np.flatnonzero(meets(self._boxes, low, high)).tolist():
            role = self._pieces[number].owner.role
            if role in roles and not (role == WATER and source.medium):
                if number not in self._trees:
                    self._trees[number] = SurfaceTree(self._pieces[number].all_corners())
                middle = (self._boxes[number, :3] + self._boxes[number, 3:]) / 2
                x, y, z = feet = self.nearest_pass(source, seconds, middle.tolist())
                u, v, w = self._trees[number].nearest((x, y, z + settings.radius))[1]
                point = u, v, min(max(z, w - settings.height / 2), w)
                aim = along(point, unit(between(feet, point)), settings.radius)
                mark = self.mark((role, number), aim, size=1 if role == LADDER else 2)
                for _, away, rise in self.pair_with(source, mark):
                    yield mark, max(away, math.dist(feet[:2], point[:2]) - self._block), rise

    def nearest_pass(self, source: Patch, seconds: float, point: Sequence[float]) -> Vec3:
        mesh = self._mesh
        if source.body is None:
            return source.floors[0].feet
        steps = np.arange(mesh.step_of(seconds), mesh.step_of(mesh.lap_after(seconds)) + 1)
        path = mesh.positions(source.body, source.floors[0].feet, steps)
        return tuple(path[np.abs(path - point).sum(axis=1).argmin()].tolist())

    def brinks(self, source: Patch, seconds: float, wants_deaths: bool) -> Iterator[Pair]:
        """A fall may end where the raster has no floor: in a crevice, in water, or nowhere."""
        mesh, settings = self._mesh, self._mesh.settings
        for own, direction in source.brinks:
            feet = mesh.position(source.body, own, seconds)
            if source.body:
                direction = unit(
                    between(feet, mesh.position(source.body, along(own, direction, 1), seconds))
                )
            kind, aim, bottom = self._below(feet, direction)
            floor = bottom and mesh.surfaces.floor_at(bottom)
            is_a_pair = kind == "floor" and floor and not floor.depth and not floor.layer
            if kind == "wall" or is_a_pair or (kind in ("void", KILL) and not wants_deaths):
                continue
            # A kill volume may not be as wide as a jump is long.
            for distance in (0.0, self.reach.at(0) / 2)[: 1 + (kind in ("void", KILL))]:
                mark = self.mark(
                    (kind, direction, distance), along(aim, direction, distance), size=2
                )
                mark.leads_to = floor.patch if floor else None
                mark.hardest = hardest(self.direct).rank * bool(distance or source.medium)
                yield mark, distance, aim[2] - feet[2]

    def _below(self, feet: Vec3, direction: Vec2) -> tuple[str, Vec3, Vec3 | None]:
        """What is past a brink, a place to aim for there, and where a fall would come to rest."""
        surfaces, settings = self._mesh.surfaces, self._mesh.settings

        def make() -> tuple[tuple[str, Vec3, Vec3 | None], Rectangle]:
            surfaces.meter.ticks += 1
            eye, reach = (
                along(feet, direction, 0, 1.5 * settings.radius),
                surfaces.cell + settings.radius,
            )
            over = along(eye, direction, reach)
            if surfaces.sight.ray(eye, (*direction, 0.0), reach):
                return ("wall", feet, None), around([feet], reach)
            kind, points = _fall_from(surfaces, over)
            z = points[0][2] if points else feet[2] - settings.height
            found = kind, (*over[:2], min(z, feet[2])), points[-1] if points else None
            return found, around([feet, over, *points], reach)

        return surfaces.memo.get(("below", feet, direction), surfaces.meter, make)


def _fall_from(surfaces: Surfaces, over: Vec3) -> tuple[str, list[Vec3]]:
    """What a fall ends in, and the points that it slides through."""
    points: list[Vec3] = []
    for _ in range(LONGEST_SLIDE):
        hit, (x, y, z) = surfaces.sight.ray(over, DOWN, DEEPEST_FALL), over
        column = x, y, hit.point[2] if hit else z - DEEPEST_FALL, x, y, z
        for each in surfaces.hazards.triggers.near(0, column, KILL, LAUNCH, WATER):
            top = x, y, each.box[5] + 1e-3
            if each.level.ray(top, DOWN, top[2] - max(column[2], each.box[2]) + 1e-3):
                return each.owner.role, [*points, (x, y, min(top[2], z))]
        if hit is None:
            return "void", points
        points.append(hit.point)
        if hit.normal[2] >= surfaces.capsule.ground_z:
            return "slope" if len(points) > 1 else "floor", points
        if len(points) > 2 and hit.point[2] >= points[-2][2]:
            break
        over = along(hit.point, unit(hit.normal), surfaces.cell, surfaces.cell)
    return "crevice", points


def gaps_between(sources: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The least distance in plan, and the least rise, from boxes to boxes. They broadcast."""
    dx, dy = (
        np.maximum(
            np.maximum(
                targets[..., n] - sources[..., n + 3], sources[..., n] - targets[..., n + 3]
            ),
            0,
        )
        for n in (0, 1)
    )
    return np.sqrt(dx * dx + dy * dy), targets[..., 2] - sources[..., 5]


def roles_to_touch(may_die: bool, wants_deaths: bool) -> set[str]:
    return {LADDER, LAUNCH, WATER, *[CHECKPOINT] * may_die, *[KILL] * wants_deaths}
