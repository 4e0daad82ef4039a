"""The reach map: every place to stand, by the moves that it takes to get there."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.mesh import boxes_of
from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import STILL, Vec2, Vec3
from ..core.work import JOBS_A_REPORT, Work
from ..navigation.graph import Graph, NavNode
from ..navigation.moves import OTHER, Move, all_moves
from ..navigation.raster import TILE, WAYS
from ..navigation.restrictions import Restrictions
from ..navigation.route_search import Terms, effort_of
from ..navigation.stage import Stage, stages_of
from ..navigation.surfaces import Column, Floor
from ..navigation.survey import Survey, plainest_first
from .ways_back import expanses, places_with_a_way_back

NOT_REACHED = "not_reached"
MOST_COLUMNS = 2_000_000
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
        beside = (each for dx, dy in WAYS for each in floors.get((x + dx, y + dy), ()))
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
    terms = terms.applied_to(world)
    first, *later = stages_of(world, terms.settings, terms.start.position, terms.frame)
    whole = yield from _mapped(first, terms, show)
    for stage in later:
        whole = _merged(whole, (yield from _mapped(stage, terms, None)))
    return whole


def _merged(one: ReachMap, other: ReachMap) -> ReachMap:
    """Each place as the map has it that does best."""

    def worth(spot: Spot) -> tuple[bool, bool, bool]:
        return spot.kind == NOT_REACHED, spot.is_trap, spot.is_margin

    columns = by_column(one.spots)
    for spot in other.spots:
        stack = columns.setdefault(spot.column, [])
        twins = [each for each in stack if abs(each.position[2] - spot.position[2]) < one.cell / 2]
        if all(worth(spot) < worth(twin) for twin in twins):
            stack[:] = [*(each for each in stack if each not in twins), spot]
    spots, moves = (
        [spot for stack in columns.values() for spot in stack],
        max(one.moves, other.moves, key=len),
    )
    floorless, is_whole = one.floorless + other.floorless, one.is_whole and other.is_whole
    effort = other.effort if one.is_whole and not other.is_whole else one.effort
    return ReachMap(one.start, moves, one.cell, spots, effort, floorless, is_whole)


def _mapped(
    stage: Stage, terms: Terms, show: Callable[[ReachMap], object] | None
) -> Work[ReachMap]:
    settings = terms.settings
    restrictions = Restrictions(stage, settings, terms.avoid)
    graph = Graph(stage, settings, terms.moves, terms.start, plainest_first, restrictions)
    tiles, survey = _tiles(graph), Survey(graph)
    shown, area = 0.0, 0.0
    for count, node in enumerate(survey.everything()):
        if node:
            area += len(node.floors) * graph.surfaces.cell**2
        elif show and area > 1.1 * shown:
            show(_map_of(survey, list(_reached(survey, None)), ""))
            shown = area
        if count % JOBS_A_REPORT == 0 or not node:
            yield f"Exploring: {area:,.0f} m² reached"
    home = yield from places_with_a_way_back(survey)
    spots = list(_reached(survey, home))
    for done, index in enumerate(tiles):
        yield f"Finding what is left: {done / len(tiles):.0%}"
        spots += _left(graph, index, home)
    whole, surfaces = _map_of(survey, spots, effort_of(survey)), graph.surfaces
    whole.is_whole = not graph.planner.left_out
    for move, places, is_trap in (yield from expanses(survey, home)):
        (whole.spots if is_trap else whole.floorless).extend(
            Spot(feet, surfaces.column_of(*feet[:2]), move.name, is_trap, surfaces.cell**2)
            for feet in places
        )
    return whole


def _map_of(survey: Survey, spots: list[Spot], effort: str) -> ReachMap:
    graph = survey.graph
    moves = [*graph.moves.values(), *[OTHER] * any(node.move is OTHER for node in graph.nodes)]
    ridden = [
        Spot((x, y, z), graph.surfaces.column_of(x, y), node.move.name)
        for deck, node in survey.boarded.items()
        for x, y, z in deck.places
    ]
    return ReachMap(graph.start.position, moves, graph.surfaces.cell, spots, effort, ridden)


def _reached(survey: Survey, home: set[NavNode] | None) -> Iterator[Spot]:
    surfaces = survey.graph.surfaces
    for node in survey.graph.nodes:
        kind, is_trap = node.move.name, home is not None and node not in home
        if node.footing and len(node.floors) < 2:
            feet = node.footing.position
            area, slope = (node.floors[0].area, node.floors[0].slope) if node.floors else (0, STILL)
            yield Spot(feet, surfaces.column_of(*feet[:2]), kind, is_trap, area, False, slope)
        else:
            for each in node.floors:
                yield Spot(each.feet, each.column, kind, is_trap, each.area, False, each.slope)
    for deck, node in survey.boarded.items():
        x, y, z = deck.stop.place(survey.graph.stage.frame)
        yield Spot((x, y, z), surfaces.column_of(x, y), node.move.name)


def _left(graph: Graph, index: Column, home: set[NavNode]) -> Iterator[Spot]:
    """A strip beside a wall, which no capsule's axis gets to, goes with the floor next to it."""
    surfaces = graph.surfaces
    locked = graph.settings.locked_index
    for column, floors in surfaces.tile(index).floors.items():
        for floor in floors if locked is None or column[locked] == 0 else ():
            if floor in graph.settled or surfaces.is_buried(floor, graph.depth):
                continue
            if node := None if floor.is_open else _reached_beside(graph, floor):
                traits = node.move.name, node not in home, floor.area, True, floor.slope
                yield Spot(floor.feet, column, *traits)
            elif floor.area > SLIVER * surfaces.cell**2 or any(
                each.area > SLIVER * surfaces.cell**2 and each not in graph.settled
                for each in _beside(graph, floor)
            ):
                yield Spot(floor.feet, column, NOT_REACHED, False, floor.area, False, floor.slope)


def _beside(graph: Graph, floor: Floor) -> Iterator[Floor]:
    (column, row), z = floor.column, floor.feet[2]
    return filter(None, (graph.surfaces.nearest((column + dx, row + dy), z) for dx, dy in WAYS))


def _reached_beside(graph: Graph, floor: Floor) -> NavNode | None:
    node = next(filter(None, map(graph.settled.get, _beside(graph, floor))), None)
    return None if node and graph.surfaces.stand(floor) else node


def _tiles(graph: Graph) -> list[Column]:
    """Those that have any face in them."""
    surfaces, found = graph.surfaces, set[Column]()
    origin = np.tile(surfaces.middle_of((0, 0)), 2)[:, None]
    corners = (
        np.rint((graph.world.solid.grid.run_boxes[[0, 1, 3, 4]] - origin) / surfaces.cell) // TILE
    )
    if (locked := graph.settings.locked_index) is not None:
        corners[[locked, locked + 2]] = 0
    most = MOST_COLUMNS // TILE**2
    for x0, y0, x1, y1 in np.unique(corners.T.astype(np.int64), axis=0).tolist():
        if (x1 - x0 + 1) * (y1 - y0 + 1) <= most:
            found.update(itertools.product(range(x0, x1 + 1), range(y0, y1 + 1)))
        if (x1 - x0 + 1) * (y1 - y0 + 1) > most or len(found) > most:
            pieces = [piece for piece in graph.world.pieces if len(piece.mesh.triangles)]
            boxes = boxes_of(pieces)
            sizes = boxes[:, 3:5] - boxes[:, :2]
            name, (x, y) = (
                pieces[widest := int(sizes.prod(axis=1).argmax())].owner.name,
                sizes[widest],
            )
            side = math.sqrt(MOST_COLUMNS) * surfaces.cell
            raise TraverseError(
                f'the level is too wide to map: the limit is {side:,.0f} m square, and "{name}" is '
                f"{x:,.0f} by {y:,.0f} m. Leave it out, or limit collision to a part of the level"
            )
    return sorted(found)
