"""The order in which a graph is explored: walks and set manoeuvres, rides, and then random play."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ..core.vectors import STILL, Vec3, fixed
from ..routes.steering import Steering
from ..simulation.controller import Controller
from ..simulation.trace import Start
from . import exploring
from .graph import Edge, Graph, NavNode
from .jump_links import is_seen
from .planner import Boundary, LinkCandidate, Planner
from .rides import Deck, Ride, Stop, decks_of, rides_from
from .stage import STEP

SPACING = 3
"""In cells: of the places that random play sets out from."""
LARGE = 2
"""In square cells. A smaller patch is sure of only one try."""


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
        while explored < len(graph.nodes):
            nodes, explored = graph.nodes[explored:], len(graph.nodes)
            for node, candidate in self.random_candidates(graph.planner, nodes):
                graph.attempt(node, candidate)
                yield None
                yield from self.manoeuvres()

    def random_candidates(
        self, planner: Planner, nodes: Sequence[NavNode]
    ) -> Iterator[tuple[NavNode, LinkCandidate]]:
        """In rounds, each with one try at every patch that is still wanted."""
        surfaces, spread = self.graph.surfaces, dict[tuple[int, int, int], NavNode]()
        for node in nodes:
            (x, y, z), size = node.position, SPACING * surfaces.cell
            spread.setdefault((int(x // size), int(y // size), round(z / surfaces.layer)), node)
        nodes, reach = list(spread.values()), exploring.reach_of(planner)[0]
        places = {(x // 4, y // 4): node.position for (x, y, _), node in spread.items()}
        tiles = {index for place in places.values() for index in surfaces.tiles_near(place, reach)}
        patches = [patch for index in sorted(tiles) for patch in planner.wanted_in(index)]
        aims = exploring.aims_from(planner, np.array([node.position for node in nodes]), patches)
        for number in range(exploring.MOST_TRIES):
            if number >= exploring.TRIES and planner.spare_tries <= 0:
                return
            for aim in aims:
                is_extra = number >= (exploring.TRIES if aim.area > LARGE * surfaces.cell**2 else 1)
                if is_extra and planner.spare_tries <= 0:
                    continue
                sources = (nodes[index] for index in aim.sources(number))
                if planner.wants(aim.floor) and (
                    source := self._seeing(planner, sources, aim.floor.feet)
                ):
                    assert source.footing
                    planner.spare_tries -= is_extra
                    there = surfaces.stand(aim.floor)
                    boundary = Boundary(source.footing, source.crouched, STILL, None)
                    yield (
                        source,
                        exploring.random_candidate(
                            planner, boundary, there.position if there else aim.floor.feet, number
                        ),
                    )

    def _seeing(self, planner: Planner, nodes: Iterable[NavNode], feet: Vec3) -> NavNode | None:
        seeing = (node for node in nodes if is_seen(planner, node.position, feet, planner.rise))
        return next(filter(self.graph.footing_of, seeing), None)

    def decks_beside(self, node: NavNode) -> list[Deck]:
        if node is self.graph.start and self.graph.platform:
            return [deck for deck in self.decks if deck.stop.platform == self.graph.platform]
        return [deck for floor in node.floors for deck in self._docks.get(floor, ())]

    def rides(
        self, node: NavNode, first: Deck, is_wanted: Callable[[Vec3], bool], home: str = ""
    ) -> Iterator[tuple[Ride, float, NavNode]]:
        """With their costs, and the places that they end in. It sets out as soon as it could.

        To board the platform `home` is an end too.
        """
        graph, stage, speed = self.graph, self.graph.stage, self.graph.settings.top_speed or 1
        step = math.ceil(node.cost / speed / STEP)  # Whole, so that rides share frames.
        if first.last_step is not None:
            step = max(step, graph.restrictions.earliest)  # It may be gone for good by then.
        frame = stage.frame_of(step)

        def ends(deck: Deck) -> Iterator[Stop]:
            for feet in (dock.feet for dock in deck.docks):
                if is_wanted(feet):
                    yield Stop(fixed(feet))
            yield from filter(None, [self.goal])

        start, is_traced = Start(node.position), graph.restrictions.avoids
        controller = Controller(stage.world, graph.settings, start, frame, is_traced)
        steering = Steering(controller, graph.meter)
        for ride in rides_from(steering, first, self.decks, ends):
            move, last = (
                graph.move_of(event.type for event in controller.trace.events),
                ride.stops[-1],
            )
            if move is None or graph.restrictions.bars_ride(controller.trace):
                continue
            if last is self.goal:
                self.rides_to_goal.append((node, ride))
            elif last.platform and last.platform != home:
                self.boarded.setdefault(next(d for d in self.decks if d.stop is last), node)
            else:
                end = graph.node_for(last.place(frame), None, False, move)
                yield ride, speed * controller.trace.duration, end
