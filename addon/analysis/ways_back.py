"""Which of the places that were reached have a way back to the start."""

from collections.abc import Hashable, Iterator

from ..core.vectors import Vec3
from ..core.work import Work
from ..navigation.graph import NavNode
from ..navigation.moves import Move
from ..navigation.planner import Expanse, LinkCandidate
from ..navigation.survey import Survey


class _Home:
    def __init__(self, survey: Survey) -> None:
        self.graph, self.nodes = survey.graph, set[NavNode]()
        self.graph.restrictions.linger()
        self.add(self.graph.start)

    def add(self, node: NavNode) -> None:
        """With all that lead to it. A walk is proved only where nothing else shows the way."""
        waiting, doubtful = [node], list[tuple[NavNode, tuple[int, int]]]()
        while waiting or doubtful:
            if not waiting:
                source, way = doubtful.pop()
                if source not in self.nodes and self._walks_home(source, way):
                    waiting.append(source)
            elif (each := waiting.pop()) not in self.nodes:
                self.nodes.add(each)
                if self._is_shut(each):
                    continue
                waiting += each.entries
                for source, way in each.unproved:
                    # A level walk that was proved one way holds the other way too.
                    is_level = (
                        abs(source.position[2] - each.position[2])
                        < self.graph.settings.step_height / 2
                    )
                    is_parent = (
                        source.came_by and source.came_by.source is each and not source.came_by.link
                    )
                    if is_level and is_parent:
                        waiting.append(source)
                    else:
                        doubtful.append((source, way))

    def leads_home(self, node: NavNode | None) -> bool:
        return node is not None and node in self.nodes and not self._is_shut(node)

    def _is_shut(self, node: NavNode) -> bool:
        near, settings = self.graph.restrictions, self.graph.settings
        height = settings.crouch_height if node.crouched else settings.height
        return (
            near.has_places
            and node is not self.graph.start
            and near.bars(node.position, height, 0.0)
        )

    def _walks_home(self, node: NavNode, way: tuple[int, int]) -> bool:
        assert node.footing
        end = self.graph.walks.of(node.footing, node.crouched, way).end
        return end is not None and self.leads_home(self.graph.node_at(end.position))


def places_with_a_way_back(survey: Survey) -> Work[set[NavNode]]:
    """Exploring never aims for a place that it has, so the ways back are looked for afterwards."""
    graph, home = survey.graph, _Home(survey)

    def set_manoeuvres() -> Iterator[tuple[NavNode, LinkCandidate]]:
        for node, boundary in graph.sites:
            for candidate in planner.candidates(boundary) if node not in home.nodes else ():
                yield node, candidate

    def random_play() -> Iterator[tuple[NavNode, LinkCandidate]]:
        return survey.random_candidates(planner, [n for n in graph.nodes if n not in home.nodes])

    size = 0
    while size < len(home.nodes) < len(graph.nodes):
        size = len(home.nodes)
        planner = graph.planner_for(lambda floor: home.leads_home(graph.settled.get(floor)))
        for node in graph.nodes if survey.decks else ():
            for deck in survey.decks_beside(node):
                if node not in home.nodes and any(
                    survey.rides(node, deck, planner.is_wanted, graph.platform)
                ):
                    home.add(node)
        for offer in (set_manoeuvres, random_play):
            for node, candidate in offer() if size == len(home.nodes) else ():
                if node not in home.nodes:
                    yield f"Looking for ways back: {len(home.nodes) / len(graph.nodes):.0%}"
                    ends = (end for _, end in graph.outcomes(planner, node, candidate))
                    if any(home.leads_home(graph.node_at(end.position)) for end in ends):
                        home.add(node)
    return home.nodes


def expanses(survey: Survey, home: set[NavNode]) -> Work[list[tuple[Move, list[Vec3], bool]]]:
    """The places in each that is got into, and whether it is a trap."""
    graph, found, left = survey.graph, dict[Hashable, tuple[Move, Expanse]](), set[Hashable]()
    planner = graph.planner_for(lambda floor: graph.settled.get(floor) in home)
    for move in graph.moves.values():
        for node, boundary in graph.sites if move.expanse else ():
            if move.expanse and (expanse := move.expanse(planner, boundary)):
                found[expanse.identity] = move, expanse
                for candidate in expanse.ways_out if expanse.identity not in left else ():
                    yield f"Looking for ways back: {move.name}"
                    ends = (end for _, end in graph.outcomes(planner, node, candidate))
                    if any(graph.node_at(end.position) in home for end in ends):
                        left.add(expanse.identity)
                        break
    return [(move, each.places(), key not in left) for key, (move, each) in found.items()]
