"""Which of the places that were reached have no way on, once all that moves has settled.

Each place that is not yet known to lead home is searched from, until that search gets to one that
is. All that is known to lead to the way that it found is then home too.
"""

import dataclasses
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator

from ..collision import affine
from ..collision.mesh import Piece
from ..collision.movers import Mover, Shape
from ..collision.results import capsule_box
from ..collision.roles import CHECKPOINT, KILL, LAUNCH
from ..collision.triggers import Triggers
from ..core.vectors import Vec3
from ..core.work import Work
from ..navigation.exploring import Effort, explore
from ..navigation.goals import Death, Goal, Objective
from ..navigation.nav_mesh import NavMesh, on_nav_mesh
from ..navigation.nodes import Node, Order
from ..navigation.route_search import EAGERNESS
from ..navigation.screening import Screen
from ..navigation.search import Search
from ..navigation.surfaces import Floor
from ..navigation.survey import GLANCE, survey
from ..navigation.tries import AWAY_FROM_HOME, Tries
from ..routes.targets import PlacedBox, Point, Volume
from ..simulation.spawn import HAZARD_BERTH

SHARE_A_TRAP = 0.3
"""Of the random play that a survey gets: how much is for the way out of one place."""


def traps_of(tries: Tries, goal: Goal | None, effort: Effort) -> Work[set[Floor]]:
    """With no goal, home is the start."""
    return _Traps(tries, goal, effort._replace(ticks=SHARE_A_TRAP * effort.ticks)).find()


def _sources_of(search: Search) -> dict[Floor, list[Floor]]:
    """For each floor, those that are known to lead to it once all has settled."""
    watch, sources = search.mesh.watch, defaultdict[Floor, list[Floor]](list)
    for floor, origins in search.steps.items():
        for origin in origins:
            sources[floor].append(origin)
            # A level walk, or a swim, that was proved one way holds the other way too.
            is_level = abs(origin.feet[2] - floor.feet[2]) < search.mesh.settings.step_height / 2
            if is_level or (floor.patch and floor.patch.medium):
                sources[origin].append(floor)
    for origin, links in search.links.items():
        for link in links:
            if link.end and link.closes >= (watch.settles if watch.repeats else math.inf):
                sources[link.end].append(origin)
    return sources


class _Traps:
    def __init__(self, tries: Tries, goal: Goal | None, effort: Effort) -> None:
        self._whole, self._screen, self._mesh = tries.search, tries.screen, tries.search.mesh
        self._effort, self._sources = effort, _sources_of(tries.search)
        self._lasting: dict[Floor, Node] = {}
        """The floors that can be stood on for good, each with its first such node."""
        for node in itertools.chain(*self._whole.nodes.values()):
            if node.closes == math.inf:
                self._lasting.setdefault(node.floor, node)
        self._homes, self._traps = set[Floor](), set[Floor]()
        self._without_checkpoints: set[Hashable] | None = None
        start = self._whole.first
        self._goal: Objective = goal or Goal(Point(self._whole.position_of(start)))
        if goal is None and start.floor in self._lasting:
            self._goal = Objective()
            self._add_home(start.floor)

    def find(self) -> Work[set[Floor]]:
        # Safe ground comes first. A death helps only one who has not stood on any that is a trap.
        for is_safe, (floor, node) in itertools.product((True, False), self._lasting.items()):
            is_known = floor in self._homes or floor in self._traps
            if not (is_known or self._mesh.is_spent) and self._is_safe(node) == is_safe:
                yield f"Looking for ways back: {len(self._homes) / len(self._lasting):.0%}"
                yield from self._judge(node)
        if self._mesh.watch.repeats:
            yield from self._judge_passing()
        return self._traps

    def _judge_passing(self) -> Work[None]:
        """A place that is free now and then goes with the rest of its patch, if that lasts."""
        nodes = itertools.chain(*self._whole.nodes.values())
        late = (node for node in nodes if node.time >= self._mesh.watch.settles)
        passing = {node.patch: node for node in late if node.floor not in self._lasting}
        for patch, node in passing.items():
            if not any(floor in self._lasting for floor in patch.floors):
                yield from self._judge(node)
            if not self._traps.isdisjoint(patch.floors):
                self._traps.update(floor for floor in patch.floors if floor not in self._lasting)

    def _search_from(self, node: Node, objective: Objective) -> Tries:
        mesh, aim = self._mesh, None
        if not self._homes:
            aim = objective.aim_from(node.feet, mesh.settings, mesh.terms.frame)

        def priority(_rank: int, cost: float, position: Vec3, difficulty: float) -> object:
            left = math.dist(position, aim) / (mesh.settings.top_speed or 1) if aim else 0.0
            return difficulty == AWAY_FROM_HOME, cost + EAGERNESS * left

        time, edge = max(node.time, mesh.watch.settles), node.edge._replace(link=None)
        search = self._whole.anew(Order(priority), objective)
        search.enter(dataclasses.replace(node, time=time, cost=0.0, parent=None, edge=edge))
        return Tries(search, self._screen)

    def _judge(self, node: Node) -> Work[None]:
        tries = self._search_from(node, self._goal)
        tries.search.homes, tries.search.dead_ends = self._homes, self._traps
        end = yield from tries.run()
        end = end or (yield from self._by_dying(node, tries.search))
        end = end or (yield from explore(tries, self._effort))
        if end:
            for each in end.chain():
                if each.closes == math.inf and not each.is_goal:
                    self._add_home(each.floor)
        elif not self._mesh.is_spent:
            lasting = (
                floor for floor, nodes in tries.search.nodes.items() if nodes[-1].closes == math.inf
            )
            self._traps.update([node.floor, *lasting])

    def _add_home(self, first: Floor) -> None:
        """With all that is known to lead to it."""
        waiting, homes, lasting, mesh = [first], self._homes, self._lasting, self._mesh
        homes.add(first)
        for floor in waiting:
            assert floor.patch
            sure = map(mesh.surfaces_of(floor.patch.body).own, floor.sure[:4])
            for other in filter(None, (*sure, *self._sources.get(floor, ()))):
                if other in lasting and other not in homes and other not in self._traps:
                    homes.add(other)
                    waiting.append(other)

    def _by_dying(self, node: Node, onward: Search) -> Work[Node | None]:
        """That is a way on if it is sure to be put back somewhere that is home.

        `onward` holds all that can be got to from the node.
        """
        links = (link for floor in onward.nodes for link in onward.links.get(floor, ()))
        places = filter(None, (link.outcome.checkpoint for link in links))
        if any(self._mesh.surfaces.floor_at(each) not in self._homes for each in places):
            return None
        chain = node.chain()[::-1]
        checkpoint = next(self._checkpoints_on(chain), None)
        if checkpoint and self._cell_of(node.floor) in (
            yield from self._reached_without_checkpoints()
        ):
            checkpoint = None
        last_safe = next((each.floor for each in chain if self._is_safe(each)), None)
        if (checkpoint or last_safe) not in self._homes:
            return None
        end = yield from self._search_from(node, Death()).run()
        # With no checkpoint, any safe ground on the way to its death is where it comes back.
        return end if end and (checkpoint or not any(map(self._is_safe, end.chain()))) else None

    def _cell_of(self, floor: Floor) -> Hashable:
        """Equal in another search of the same level."""
        return floor.column, round(floor.feet[2] / self._mesh.surfaces.layer)

    def _checkpoints_on(self, chain: list[Node]) -> Iterator[Floor | None]:
        """The floors that they would put it back on."""
        mesh, triggers = self._mesh, self._mesh.world.triggers
        for node in chain if triggers and CHECKPOINT in mesh.world.roles else ():
            feet, frame = self._whole.position_of(node), mesh.watch.frame_of(node.time)
            if triggers and self._touches(triggers, feet, frame, 0.0, CHECKPOINT):
                yield node.floor
            elif node.link and (place := node.link.outcome.checkpoint):
                yield mesh.surfaces.floor_at(place)

    def _is_safe(self, node: Node) -> bool:
        """Whether a respawn would come back to it."""
        if node.patch.body or node.patch.medium:
            return False
        hazards = self._mesh.surfaces.hazards.triggers
        return not self._touches(hazards, node.feet, 0.0, HAZARD_BERTH, KILL, LAUNCH)

    def _touches(
        self, triggers: Triggers, feet: Vec3, frame: float, margin: float, *roles: str
    ) -> bool:
        capsule = feet, self._mesh.settings.radius, self._mesh.settings.height, margin
        return any(
            each.touches(*capsule) for each in triggers.near(frame, capsule_box(*capsule), *roles)
        )

    def _reached_without_checkpoints(self) -> Work[set[Hashable]]:
        def reached(other: NavMesh) -> Work[set[Hashable]]:
            tries = yield from survey(other, Screen(other), GLANCE)
            return set(map(self._cell_of, tries.search.nodes))

        if self._without_checkpoints is None:
            mesh = self._mesh
            volumes = [_volume_of(each) for each in mesh.volumes if each.owner.role == CHECKPOINT]
            terms = dataclasses.replace(mesh.terms, avoid=[*mesh.terms.avoid, *volumes])
            self._without_checkpoints = yield from on_nav_mesh(
                mesh.world, terms, None, reached, mesh.meter
            )
        return self._without_checkpoints


def _volume_of(piece: Piece) -> Volume:
    shape, name = Shape([piece], affine.IDENTITY), piece.owner.name
    x0, y0, z0, x1, y1, z1 = box = tuple(shape.bounds.tolist())
    mover = Mover(f"{name} {box}", name, shape, affine.IDENTITY, box)
    placed = PlacedBox((x0, y0, z0), (x1, y1, z1), affine.to_array(affine.IDENTITY))
    return Volume(name, frozenset(), lambda _frame: placed, mover_on=lambda _frame: mover)
