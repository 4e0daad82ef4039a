"""The reach map: every place to stand, by the moves that it takes to get there."""

import dataclasses
import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.mesh import boxes_of
from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import STILL, Vec2, Vec3
from ..core.work import Work
from ..navigation.exploring import Effort
from ..navigation.goals import Goal
from ..navigation.moves import OTHER, Move, all_moves
from ..navigation.nav_mesh import NavMesh, on_nav_mesh
from ..navigation.nodes import Node
from ..navigation.raster import DIRECTIONS, TILE
from ..navigation.screening import Screen
from ..navigation.search import Search
from ..navigation.surfaces import Column, Floor, Surfaces
from ..navigation.survey import GLANCE, doubts_of, effort_of, floors_of, node_for, survey
from ..navigation.terms import Terms
from .traps import traps_of

NOT_REACHED = "not_reached"
MOST_COLUMNS = 2_000_000
RIDE_STEPS = 5
"""Of the watch: between the places of a ride that a map lists."""
SLIVER = 0.3
"""In square cells. A smaller floor that was not reached is shown only as the rim of one."""


class Spot(NamedTuple):
    position: Vec3
    column: Column
    kind: str
    """The hardest move that it takes, or `NOT_REACHED`."""
    is_trap: bool = False
    """It can be got into, but no way back to the start was found."""
    area: float = 0.0
    is_margin: bool = False
    """It is too near a wall to stand on, and counts with the floor beside it."""
    slope: Vec2 = STILL


@dataclass
class ReachMap:
    start: Vec3
    moves: list[Move]
    """Those that were tried, the plainest first."""
    cell: float
    spots: list[Spot]
    effort: str
    """How hard it looked. Empty while it is still looking."""
    floorless: list[Spot]
    """Where it gets to with no floor: on the moving platforms that it boards, or afloat."""
    is_whole: bool = True
    """Nothing was left out that could lead further."""

    def areas(self) -> dict[str, float]:
        """In square metres."""
        totals = Counter[str]()
        for spot in self.spots:
            totals[spot.kind] += spot.area  # type: ignore[assignment]
        names = [
            *(move.name for move in all_moves()),
            *[OTHER.name] * (OTHER in self.moves),
            NOT_REACHED,
        ]
        named = {name: float(totals[name]) for name in names}
        named["trap"] = area_of(spot for spot in self.spots if spot.is_trap)
        return {name: round(area, 2) for name, area in named.items()}

    @functools.cached_property
    def places(self) -> list[Spot]:
        """Those that were stood on."""
        return [spot for spot in self.spots if spot.kind != NOT_REACHED and not spot.is_margin]

    def regions(self, spots: Sequence[Spot] | None = None) -> list[list[Spot]]:
        """Neighbouring spots of one kind, the largest group first."""
        waiting, regions = by_column(spots := self.spots if spots is None else spots), []
        for first in spots:
            if first in waiting[first.column]:
                waiting[first.column].remove(first)
                regions.append(region := [first])
                for spot in region:
                    for dx, dy in itertools.product((-1, 0, 1), repeat=2):
                        beside = waiting.get((spot.column[0] + dx, spot.column[1] + dy), [])
                        for other in [other for other in beside if self._joins(spot, other)]:
                            beside.remove(other)
                            region.append(other)
        return sorted(regions, key=len, reverse=True)

    def _joins(self, spot: Spot, other: Spot) -> bool:
        is_alike = (spot.kind, spot.is_trap) == (other.kind, other.is_trap)
        return is_alike and abs(other.position[2] - spot.position[2]) < 2 * self.cell


def by_column(spots: Iterable[Spot]) -> dict[Column, list[Spot]]:
    columns: dict[Column, list[Spot]] = {}
    for spot in spots:
        columns.setdefault(spot.column, []).append(spot)
    return columns


def without_overhangs(spots: list[Spot], cell: float) -> list[Spot]:
    """A place with no floor under it is a thin perch, or only the feet over a floor's edge."""
    floors = by_column(spot for spot in spots if spot.area)

    def is_perch(spot: Spot) -> bool:
        (x, y), z = spot.column, spot.position[2]
        beside = (each for dx, dy in DIRECTIONS for each in floors.get((x + dx, y + dy), ()))
        return all(abs(each.position[2] - z) > cell for each in beside)

    return [spot for spot in spots if spot.area or is_perch(spot)]


def area_of(spots: Iterable[Spot]) -> float:
    return sum(spot.area for spot in spots)


def middle_of(region: Sequence[Spot]) -> Spot:
    middle = np.mean([spot.position for spot in region], axis=0).tolist()
    return min(region, key=lambda spot: (spot.is_margin, math.dist(spot.position, middle)))


def reach_map(
    world: World, terms: Terms, show: Callable[[ReachMap], object] | None = None
) -> Work[ReachMap]:
    """`show` is given the map so far, each time that it has grown by a tenth."""
    terms = dataclasses.replace(terms, may_die=True)
    return on_nav_mesh(
        world, terms, None, lambda mesh: map_of(mesh, Screen(mesh), GLANCE, None, show)
    )


def map_of(
    mesh: NavMesh,
    screen: Screen,
    effort: Effort,
    goal: Goal | None,
    show: Callable[[ReachMap], object] | None = None,
) -> Work[ReachMap]:
    """A trap is a place with no way on to a goal, or with none, back to the start."""
    tiles, shown = _tiles(mesh), 0

    def on_progress(search: Search) -> None:
        nonlocal shown
        if show and len(search.nodes) > 1.1 * shown:
            shown = len(search.nodes)
            reached = [each for each in _spots(search, ()) if each.kind != NOT_REACHED]
            show(_drawn(search, reached, (), ""))

    tries = yield from survey(mesh, screen, effort, on_progress)
    search = tries.search
    traps = yield from traps_of(tries, goal, effort)
    for done, index in enumerate(tiles):
        yield f"Finding what is left: {done / len(tiles):.0%}"
        mesh.surfaces.tile(index)
    doubts = doubts_of(search, screen)
    spots = list(_spots(search, traps))
    area = area_of(spot for spot in spots if spot.kind != NOT_REACHED)
    if not any(spot.is_trap for spot in spots):
        # A mover is drawn in only one of its attitudes, and may be a trap in another.
        carried = (
            nodes[0] for floor, nodes in search.nodes.items() if floor in traps and floor.area
        )
        spots += (_spot(mesh, each.floor, each, True) for each in carried if each.patch.body)
    whole = _drawn(search, spots, traps, effort_of(search, doubts, area))
    return dataclasses.replace(whole, is_whole=not doubts)


def _drawn(search: Search, spots: list[Spot], traps: Container[Floor], effort: str) -> ReachMap:
    """With the places that the raster does not have."""
    mesh, floorless = search.mesh, list[Spot]()
    for floor in search.places.values():
        if nodes := search.nodes.get(floor):
            spot = _spot(mesh, floor, nodes[0], floor in traps)
            is_shown = not nodes[0].patch.medium or (spot.is_trap and spot.area)
            (spots if is_shown else floorless).append(spot)
    steps = np.arange(0, mesh.step_of(mesh.watch.ends) + 1, RIDE_STEPS)
    for node in {node.patch: node for node in search.sites.values() if node.patch.body}.values():
        path = mesh.positions(node.patch.body, node.feet, steps[steps >= mesh.step_of(node.time)])
        for x, y, z in np.unique(path.round(1), axis=0).tolist():
            floorless.append(Spot((x, y, z), mesh.surfaces.column_of(x, y), node.move.name))
    kinds = {spot.kind for spot in spots}
    moves = [*mesh.moves.values(), *[OTHER] * (OTHER.name in kinds)]
    start = search.position_of(search.first)
    return ReachMap(start, moves, mesh.surfaces.cell, spots, effort, floorless)


def _spot(mesh: NavMesh, floor: Floor, node: Node, is_trap: bool) -> Spot:
    """On a mover, it is where that is when it is got to, or where it stops if it is a trap."""
    is_own = node.floor is floor
    feet, column = node.feet if is_own else floor.feet, floor.column
    if body := node.patch.body:
        feet = mesh.position(body, feet, max(node.time, mesh.watch.settles * is_trap))
        column = mesh.surfaces.column_of(feet[0], feet[1])
    return Spot(feet, column, node.move.name, is_trap, floor.area, not is_own, floor.slope)


def _spots(search: Search, traps: Container[Floor]) -> Iterator[Spot]:
    for surfaces, floor in floors_of(search):
        if node := node_for(search, surfaces, floor):
            yield _spot(search.mesh, floor, node, node.floor in traps)
        elif surfaces.body is None and _is_shown(search, surfaces, floor):
            yield Spot(floor.feet, floor.column, NOT_REACHED, False, floor.area, False, floor.slope)


def _is_shown(search: Search, surfaces: Surfaces, floor: Floor) -> bool:
    least = SLIVER * surfaces.cell**2
    is_large = any(
        each and each.area > least and each not in search.nodes for each in (floor, *floor.beside)
    )
    return is_large and not surfaces.is_buried(floor, search.depth)


def _tiles(mesh: NavMesh) -> list[Column]:
    """Those that have any face in them."""
    surfaces, found = mesh.surfaces, set[Column]()
    origin = np.tile(surfaces.middle_of((0, 0)), 2)[:, None]
    corners = (
        np.rint((surfaces.level.grid.run_boxes[[0, 1, 3, 4]] - origin) / surfaces.cell) // TILE
    )
    if (locked := mesh.settings.locked_index) is not None:
        corners[[locked, locked + 2]] = 0
    most = MOST_COLUMNS // TILE**2
    for x0, y0, x1, y1 in np.unique(corners.T.astype(np.int64), axis=0).tolist():
        if (x1 - x0 + 1) * (y1 - y0 + 1) <= most:
            found.update(itertools.product(range(x0, x1 + 1), range(y0, y1 + 1)))
        if (x1 - x0 + 1) * (y1 - y0 + 1) > most or len(found) > most:
            pieces = mesh.solid_pieces
            boxes = boxes_of(pieces)
            sizes = boxes[:, 3:5] - boxes[:, :2]
            name = pieces[widest := int(sizes.prod(axis=1).argmax())].owner.name
            x, y = sizes[widest]
            side = math.sqrt(MOST_COLUMNS) * surfaces.cell
            raise TraverseError(
                f'the level is too wide to map: the limit is {side:,.0f} m square, and "{name}" is '
                f"{x:,.0f} by {y:,.0f} m. Leave it out, or limit collision to a part of the level"
            )
    return sorted(found)
