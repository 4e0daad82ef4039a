"""What is worth trying for from a patch: other patches, things to touch, and the fall off a brink.

It goes by boxes and by each move's reach, in NumPy, so that few tries are left to be played.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.mesh import boxes_of
from ..collision.roles import CHECKPOINT, KILL, LADDER, LAUNCH, WATER
from ..collision.surface_tree import SurfaceTree
from ..core.vectors import DOWN, STILL, Floats, Integers, Vec2, Vec3, along, between, unit
from . import flights
from .gaps import Reach
from .hazards import meets
from .memo import Rectangle, around
from .moves import OTHER, Move, hardest
from .nav_mesh import NavMesh
from .raster import DIRECTIONS, Flags
from .surfaces import Floor, Patch, Surfaces, Tile
from .topology import BLOCK

FURTHEST = 60.0
"""In metres. No gap is tried that is wider."""
DEEPEST_FALL, LONGEST_SLIDE = 1000.0, 40
"""In metres, and in cells: how far a fall off a brink is followed."""
HALF_A_SECTOR = 0.41
"""The tangent of 22.5°."""
PAIRS_A_TICK = 1000
ALL_ROUND = 2 ** len(DIRECTIONS) - 1
_BITS = np.zeros((3, 3), int)
for _number, _direction in enumerate(DIRECTIONS):
    _BITS[_direction] = 1 << _number

Sighting = tuple[Patch, float, float]
"""A target, with the least gap and the least rise to it."""


class Targets(NamedTuple):
    patches: list[Patch]
    boxes: Floats
    """[6, patches]."""
    backed: Integers

    def among(self, is_kept: Callable[[Patch], bool]) -> "Targets":
        kept = [number for number, patch in enumerate(self.patches) if is_kept(patch)]
        return Targets(
            [self.patches[number] for number in kept], self.boxes[:, kept], self.backed[kept]
        )


@dataclass(slots=True, eq=False)
class Mark(Patch):
    """A place to aim for that is no floor."""

    key: tuple[Hashable, ...] = ()
    """What it is, and about where. Those that are too near to try for apart are equal."""
    name: str = ""
    """Of the object that it is on."""
    leads_to: Patch | None = None
    """It is needless once that has been reached."""
    hardest: float = math.inf
    """The rank of the hardest move that is worth trying for it."""


class Screen:
    def __init__(self, mesh: NavMesh) -> None:
        self._mesh, settings, names = mesh, mesh.settings, mesh.move_names
        self.reaches: dict[Move, Reach] = {}
        """Of the moves that can be tried, the plainest first."""
        for move in (*mesh.moves.values(), OTHER):
            if move.reach:
                self.reaches[move] = move.reach(settings, names)
            elif flights.plans_of(settings, names, move):
                learnt = flights.flights_of(settings, names, move)
                hands = flights.hands_of(settings, move)
                self.reaches[move] = flights.reach_of(settings, learnt, hands)
        self.direct = [move for move in self.reaches if not move.origins]
        self.by_walls = [move for move in self.reaches if move.origins]
        direct = [self.reaches[move] for move in self.direct]
        self.reach = Reach(
            settings,
            max(each.top for each in direct),
            lambda rises: np.minimum(np.max([r.at_each(rises) for r in direct], axis=0), FURTHEST),
        )
        """Of any move that goes straight there."""
        self._block = BLOCK * mesh.surfaces.cell
        self._near: dict[Hashable, Targets] = {}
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

    def pairs(self, source: Patch, still: Targets) -> list[Sighting]:
        """Among some patches that stand still, and all those that move."""
        mesh = self._mesh
        box, is_live = mesh.box_of(source), mesh.is_live(source)
        if source.body and source.onward == ALL_ROUND:
            carried = [each for each in self.carried_near(box, 0.0) if each.body != source.body]
            return self._within_reach(box, 0, self.targets(carried))
        if is_live:
            # Where a door or a hazard cuts a floor, the raster does not know which end is near.
            is_plain = [not (source.body or mesh.is_live(each)) for each in still.patches]
            still = still._replace(backed=still.backed * np.array(is_plain, bool))
        found = self._within_reach(box, source.onward * (not is_live), still)
        carried = list(self.carried_near(box, self.reach.furthest))
        if source.body:
            own = self.targets([each for each in carried if each.body == source.body], is_own=True)
            found += self._within_reach(source.box, source.onward, own)
        others = [each for each in carried if each.body != source.body]
        return found + self._within_reach(box, 0, self.targets(others)) if others else found

    def targets(self, patches: list[Patch], is_own: bool = False) -> Targets:
        """With `is_own`, they are as their raster has them, and not wherever they are carried."""
        boxes = [each.box if is_own else self._mesh.box_of(each) for each in patches]
        backed = [each.backed * (is_own or not each.body) for each in patches]
        return Targets(
            patches, np.ascontiguousarray(np.reshape(boxes, (-1, 6)).T), np.array(backed, int)
        )

    def still_near(self, box: Sequence[float]) -> Targets:
        """All that may be within reach of a box."""
        surfaces, (x0, y0, _, x1, y1, _), far = self._mesh.surfaces, box, self.reach.furthest
        indices = tuple(surfaces.tiles_over(x0 - far, y0 - far, x1 + far, y1 + far))
        if indices not in self._near:
            tiles = [surfaces.tile(index) for index in indices]
            boxes, backed = (np.concatenate(rows) for rows in [*zip(*tiles, strict=True)][2:])
            patches = [patch for tile in tiles for patch in tile.patches]
            self._near[indices] = Targets(patches, np.ascontiguousarray(boxes.T), backed)
        return self._near[indices]

    def _within_reach(self, box: Sequence[float], onward: int, targets: Targets) -> list[Sighting]:
        """Less those with more floor to walk first, at either end."""
        if not targets.patches:
            return []
        self._mesh.meter.ticks += 1 + len(targets.patches) / PAIRS_A_TICK
        (x0, y0, z0, x1, y1, z1), (u0, v0, w0, u1, v1, w1) = box, targets.boxes
        dx = np.maximum(u0 - x1, 0) + np.minimum(u1 - x0, 0)
        dy = np.maximum(v0 - y1, 0) + np.minimum(v1 - y0, 0)
        away, rise = np.sqrt(dx * dx + dy * dy), w0 - z1
        is_near = away <= (self.reach.at_each(rise) if onward != ALL_ROUND else 1.5 * self._block)
        if not len(near := np.flatnonzero(is_near & (rise <= self.reach.top))):
            return []
        dx, dy, away, rise = dx[near], dy[near], away[near], rise[near]
        x, y = _direction_of(dx, dy)
        is_kept = (onward & _BITS[x, y] | targets.backed[near] & _BITS[-x, -y]) == 0
        is_a_storey = np.maximum(rise, z0 - w1[near]) > self._mesh.settings.height
        is_kept |= is_a_storey & (away < 1.5 * self._block)
        rows = (each[is_kept].tolist() for each in (near, away, rise))
        return [
            (targets.patches[number], gap, height)
            for number, gap, height in zip(*rows, strict=True)
        ]

    def within(self, origins: Floats, reach: Reach, boxes: Floats) -> Flags:
        """Which boxes a move might get to from any of some places."""
        below, above = boxes[:, :3] - origins[:, None], origins[:, None] - boxes[:, 3:]
        dx, dy = (np.maximum(np.maximum(below[..., n], above[..., n]), 0) for n in (0, 1))
        away, rise = np.sqrt(dx * dx + dy * dy), below[..., 2]
        return np.asarray((away <= reach.at_each(rise)).any(axis=0))

    def mark(self, kind: Hashable, feet: Vec3, body: Hashable = None, size: float = 1) -> Mark:
        surfaces, (x, y, z), width = self._mesh.surfaces, feet, size * self._block
        key = kind, round(x / width), round(y / width), round(z / self._mesh.settings.height)
        floor = Floor(surfaces.column_of(x, y), feet)
        floor.patch = mark = Mark([floor], (*feet, *feet), body, key=key)
        return mark

    def pair_with(self, source: Patch, mark: Mark) -> Iterator[Sighting]:
        """Unless it is out of reach, or can be walked nearer to."""
        one, other = self._mesh.box_of(source), self._mesh.box_of(mark)
        away = math.hypot(*(max(other[n] - one[n + 3], one[n] - other[n + 3], 0) for n in (0, 1)))
        x, y = _direction_of(*np.array(between(source.floors[0].feet, mark.floors[0].feet)[:2]))
        is_moving = source.body or mark.body or self._mesh.is_live(source)
        if is_moving or away < self._block or not source.onward & _BITS[x, y]:
            yield mark, 0.0 if source.medium and source.brinks else away, other[2] - one[5]

    def things(self, source: Patch, seconds: float, roles: set[str]) -> Iterator[Sighting]:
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
                # What is underfoot is walked off, and anything else is walked into.
                is_underfoot = w < z + settings.radius / 2
                aim = along(
                    point,
                    unit(between(feet, point)),
                    settings.radius * (2 if is_underfoot else -0.5),
                )
                if self.is_far(feet, aim):
                    aim = along(aim, STILL, 0, 2 * settings.radius - settings.height)
                mark = self.mark((role, number), aim, size=1 if role == LADDER else 2)
                mark.name = self._pieces[number].owner.name
                for _, away, rise in self.pair_with(source, mark):
                    yield mark, max(away, math.dist(feet[:2], point[:2]) - self._block), rise

    def is_far(self, feet: Vec3, aim: Vec3) -> bool:
        """Then it is better touched with the head, which leaves the flight longer to get there."""
        return math.dist(feet[:2], aim[:2]) > 0.75 * self.reach.at(aim[2] - feet[2])

    def nearest_pass(self, source: Patch, seconds: float, point: Sequence[float]) -> Vec3:
        mesh = self._mesh
        if source.body is None:
            return source.floors[0].feet
        steps = np.arange(mesh.step_of(seconds), mesh.step_of(mesh.lap_after(seconds)) + 1)
        path = mesh.positions(source.body, source.floors[0].feet, steps)
        return tuple(path[np.abs(path - point).sum(axis=1).argmin()].tolist())

    def brinks(self, source: Patch, seconds: float, wants_deaths: bool) -> Iterator[Sighting]:
        """A fall may end where the raster has no floor: in a crevice, in water, or nowhere."""
        mesh = self._mesh
        for own, direction in source.brinks:
            feet = mesh.position(source.body, own, seconds)
            if source.body:
                direction = unit(
                    between(feet, mesh.position(source.body, along(own, direction, 1), seconds))
                )
            kind, aim, bottom = self._below(feet, direction)
            floor = bottom and mesh.surfaces.floor_at(bottom)
            is_a_pair = kind == "floor" and floor and not floor.depth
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
            eye = along(feet, direction, 0, 1.5 * settings.radius)
            reach = surfaces.cell + settings.radius
            over = along(eye, direction, reach)
            if surfaces.sight.ray(eye, (*direction, 0.0), reach):
                return ("wall", feet, None), around([feet], reach)
            kind, points = _fall_from(surfaces, over)
            z = points[0][2] if points else feet[2] - settings.height
            found = kind, (*over[:2], min(z, feet[2])), points[-1] if points else None
            return found, around([feet, over, *points], reach)

        return surfaces.memo.get(("below", feet, direction), surfaces.meter, make)


def _direction_of(dx: Floats, dy: Floats) -> tuple[Integers, Integers]:
    """The nearest of `DIRECTIONS`."""
    x, y = (np.sign(a) * (np.abs(a) > HALF_A_SECTOR * np.abs(b)) for a, b in ((dx, dy), (dy, dx)))
    return x.astype(int), y.astype(int)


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


def roles_to_touch(may_die: bool, wants_deaths: bool) -> set[str]:
    return {LADDER, LAUNCH, WATER, *[CHECKPOINT] * may_die, *[KILL] * wants_deaths}
