"""The reach map: every place to stand, by the moves that it takes to get there."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import Vec3
from ..core.work import JOBS_A_REPORT, Work
from ..kinematics.inside_solid import walls_round
from ..navigation.graph import Graph, NavNode
from ..navigation.moves import Move, Moves, all_moves, limited, untried
from ..navigation.surfaces import Column
from ..simulation.settings import Settings
from ..simulation.trace import Start

NOT_REACHED = "not_reached"
MOST_COLUMNS = 2_000_000


class Spot(NamedTuple):
    position: Vec3
    column: Column
    kind: str
    """The hardest move that it takes, or `NOT_REACHED`."""
    is_trap: bool = False
    """It can be got into, but no way back to the start was found."""


@dataclass
class ReachMap:
    start: Vec3
    moves: list[Move]
    """Those that were tried, the plainest first."""
    cell: float
    spots: list[Spot]
    untried: str
    """Words about the moves that the search knows nothing of."""

    def areas(self) -> dict[str, float]:
        """In square metres."""
        counts = Counter(spot.kind for spot in self.spots)
        named = {name: counts[name] for name in (*(move.name for move in all_moves()), NOT_REACHED)}
        named["trap"] = sum(spot.is_trap for spot in self.spots)
        return {name: round(count * self.cell**2, 2) for name, count in named.items()}

    def regions(self) -> list[list[Spot]]:
        """Neighbouring spots of one kind, the largest group first."""
        waiting: dict[Column, list[Spot]] = {}
        for spot in self.spots:
            waiting.setdefault(spot.column, []).append(spot)
        regions = []
        for first in self.spots:
            if first in waiting[first.column]:
                waiting[first.column].remove(first)
                regions.append([first])
                for spot in regions[-1]:
                    for dx, dy in itertools.product((-1, 0, 1), repeat=2):
                        beside = waiting.get((spot.column[0] + dx, spot.column[1] + dy), [])
                        joined = [
                            s
                            for s in beside
                            if s[2:] == spot[2:]
                            and abs(s.position[2] - spot.position[2]) < 2 * self.cell
                        ]
                        beside[:] = [s for s in beside if s not in joined]
                        regions[-1] += joined
        return sorted(regions, key=len, reverse=True)


def reach_map(
    world: World, settings: Settings, start: Start, moves: Moves, frame: float
) -> Work[ReachMap]:
    # Everything that a plainer move reaches is found first, and the easiest tries before the rest.
    graph = Graph(
        world.frozen(frame),
        limited(settings, moves),
        moves,
        start,
        lambda rank, cost, _, difficulty: (rank, difficulty, cost),
    )
    surfaces = graph.surfaces
    low, high = surfaces.column_of(*surfaces.low[:2]), surfaces.column_of(*surfaces.high[:2])
    rows = [range(low[axis], high[axis] + 1) for axis in (0, 1)]
    if settings.lock_axis != "none":
        rows[{"x": 1, "y": 0}[settings.lock_axis]] = range(1)
    if len(rows[0]) * len(rows[1]) > MOST_COLUMNS:
        side = math.sqrt(MOST_COLUMNS) * surfaces.cell
        raise TraverseError(
            f"the level is too wide to map: the limit is {side:,.0f} m square. "
            "Limit collision to a part of it"
        )

    for count, _ in enumerate(graph.explore()):
        if count % JOBS_A_REPORT == 0:
            yield f"Exploring: {len(graph.nodes) * surfaces.cell**2:,.0f} m² reached"
    home = yield from _places_with_a_way_back(graph)
    spots = [
        Spot(p.position, surfaces.column_of(*p.position[:2]), p.move.name, p not in home)
        for p in graph.nodes
    ]
    for done, x in enumerate(rows[0]):
        for y in rows[1]:
            if y % JOBS_A_REPORT == 0:
                yield f"Finding what is left: {done / len(rows[0]):.0%}"
            spots += [
                Spot(feet, (x, y), NOT_REACHED)
                for feet in surfaces.at((x, y))
                if graph.node_at(feet) is None and not walls_round(surfaces.level, feet, settings)
            ]
    tried = list(graph.moves.values())
    return ReachMap(graph.nodes[0].position, tried, surfaces.cell, spots, untried(settings))


def _places_with_a_way_back(graph: Graph) -> Work[set[NavNode]]:
    """Exploring never aims for a place that it has, so the ways back are looked for afterwards."""
    home: set[NavNode] = set()

    def add(node: NavNode) -> None:
        waiting = [node]
        while waiting:
            if (each := waiting.pop()) not in home:
                home.add(each)
                waiting += each.entries

    add(graph.nodes[0])
    planner = graph.planner_for(lambda feet: graph.node_at(feet) in home)
    size = 0
    while size < len(home):
        size = len(home)
        planner.tried.clear()
        for node, boundary in graph.boundaries:
            if node in home:
                continue
            left = (len(graph.nodes) - len(home)) * graph.surfaces.cell**2
            yield f"Looking for ways back: {left:,.0f} m² have none yet"
            outcomes = (
                end
                for candidate in planner.candidates(boundary)
                for _, end in graph.outcomes(planner, candidate)
            )
            if any(graph.node_at(end.position) in home for end in outcomes):
                add(node)
    return home
