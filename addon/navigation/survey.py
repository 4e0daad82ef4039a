"""The order in which a graph is explored: walks and set manoeuvres, rides, and then random play."""

import math
from collections.abc import Callable, Iterator, Sequence

from ..core.vectors import Vec3
from ..routes.steering import Steering
from ..simulation.controller import Controller
from ..simulation.trace import Start
from . import exploring
from .graph import Edge, Graph, NavNode, Site
from .planner import LinkCandidate, Planner
from .rides import Deck, Ride, Stop, decks_of, rides_from
from .stage import STEP

SITE_SPACING = 3
"""In cells: of the edges that random play sets out from."""


def plainest_first(rank: int, cost: float, _position: Vec3, difficulty: float) -> object:
    """All that a plainer move reaches is found first, and the easiest tries before the rest."""
    return rank, difficulty, cost


class Survey:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.decks = decks_of(graph.stage, graph.settings, graph.surfaces)
        self.boarded: dict[Deck, NavNode] = {}
        """With a place that each was boarded from."""
        self.goal: Stop | None = None
        self.rides_to_goal: list[tuple[NavNode, Ride]] = []
        self._docks: dict[object, list[Deck]] = {}
        for deck in self.decks:
            for dock in deck.docks:
                self._docks.setdefault(dock, []).append(deck)

    def manoeuvres(self) -> Iterator[NavNode | None]:
        """Piece by piece. Yields each new place as it is settled."""
        for node in self.graph.work():
            yield node
            for deck in self.decks_beside(node) if node and self.decks else ():
                assert node
                self.graph.put_off(node, self._ride(node, deck))

    def _ride(self, node: NavNode, deck: Deck) -> Iterator[None]:
        """It pauses after each end, since the walks from there may reach the others."""
        graph, is_wanted = self.graph, self.graph.planner.is_wanted
        docks = (dock for each in self.decks for dock in each.docks)
        if self.goal or deck not in self.boarded or any(is_wanted(dock.feet) for dock in docks):
            for ride, cost, end in self.rides(node, deck, is_wanted):
                graph.connect(end, cost, Edge(node, ride, False))
                yield

    def everything(self) -> Iterator[NavNode | None]:
        graph, explored = self.graph, 0
        yield from self.manoeuvres()
        while explored < len(graph.sites):
            sites, explored = graph.sites[explored:], len(graph.sites)
            for node, candidate in self.random_candidates(graph.planner, sites):
                graph.attempt(node, candidate)
                yield None
                yield from self.manoeuvres()

    def random_candidates(
        self, planner: Planner, sites: Sequence[Site]
    ) -> list[tuple[NavNode, LinkCandidate]]:
        """The easiest first."""
        surfaces, spread = self.graph.surfaces, dict[tuple[int, int, int], Site]()
        for site in sites:
            x, y, z = site.boundary.footing.position
            column, row = surfaces.column_of(x, y)
            key = column // SITE_SPACING, row // SITE_SPACING, round(z / surfaces.layer)
            spread.setdefault(key, site)
        sites, reach = list(spread.values()), exploring.reach_of(planner)[0]
        places = {(x // 8, y // 8): site.node.position for (x, y, _), site in spread.items()}
        tiles = {index for place in places.values() for index in surfaces.tiles_near(place, reach)}
        patches = [patch for index in sorted(tiles) for patch in planner.wanted_in(index)]
        found = exploring.random_candidates(planner, [site.boundary for site in sites], patches)
        return [
            (sites[n].node, each) for n, each in sorted(found, key=lambda row: row[1].difficulty)
        ]

    def decks_beside(self, node: NavNode) -> list[Deck]:
        if node is self.graph.start and self.graph.platform:
            return [deck for deck in self.decks if deck.stop.platform == self.graph.platform]
        return [deck for floor in node.floors for deck in self._docks.get(floor, ())]

    def rides(
        self, node: NavNode, first: Deck, is_wanted: Callable[[Vec3], bool]
    ) -> Iterator[tuple[Ride, float, NavNode]]:
        """With their costs, and the places that they end in. It sets out as soon as it could."""
        graph, stage, speed = self.graph, self.graph.stage, self.graph.settings.top_speed or 1
        frame = stage.frame_of(math.ceil(node.cost / speed / STEP))  # So that rides share frames.

        def ends(deck: Deck) -> Iterator[Stop]:
            for feet in (dock.feet for dock in deck.docks):
                if is_wanted(feet):
                    yield Stop(lambda _frame, feet=feet: feet)  # type: ignore[misc]
            yield from filter(None, [self.goal])

        controller = Controller(stage.world, graph.settings, Start(node.position), frame, False)
        steering = Steering(controller, graph.meter)
        for ride, _ in rides_from(steering, first, self.decks, ends):
            move, last = (
                graph.move_of(event.type for event in controller.trace.events),
                ride.stops[-1],
            )
            if move is None:
                continue
            if last is self.goal:
                self.rides_to_goal.append((node, ride))
            elif last.platform:
                self.boarded.setdefault(next(d for d in self.decks if d.stop is last), node)
            else:
                end = graph.node_for(last.place(frame), None, False, move)
                yield ride, speed * controller.trace.duration, end
