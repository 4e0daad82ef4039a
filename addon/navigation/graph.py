"""The places that a character gets to and the links between them, found outwards from a start.

A walk between neighbours is proved by the mover itself. Where a walk fails, `planner.py` offers
off-mesh links, and each is proved by playing it.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import Vec2, Vec3
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing, walk
from ..routes.steering import Meter, Steering
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.state import STANDING, State
from ..simulation.trace import Start
from .links import OffMeshLink
from .moves import WALK, Move, Moves, hardest, moves_by_event
from .planner import Boundary, LinkCandidate, Planner
from .surfaces import Column, Surfaces

MOST_NODES = 600_000
STEP_WIDTH = 6
"""In cells."""


@dataclass(slots=True, eq=False)
class NavNode:
    footing: Footing
    crouched: bool
    move: Move
    """The hardest that it takes to get here."""
    cost: float = 0.0
    came_by: "Edge | None" = None
    entries: list["NavNode"] = field(default_factory=list)
    """The places that are known to lead here."""

    @property
    def position(self) -> Vec3:
        return self.footing.position


@dataclass(slots=True)
class Edge:
    source: NavNode
    link: OffMeshLink | None
    """None for a walk."""
    crouched: bool


Priority = Callable[[int, float, Vec3, float], Any]
"""Orders the work, by a move's rank, a cost so far, a position, and a difficulty or else -1."""


class Graph:
    def __init__(
        self, world: World, settings: Settings, moves: Moves, start: Start, priority: Priority
    ) -> None:
        self.world, self.settings, self._allowed, self.meter = world, settings, moves, Meter()
        first = Controller(world, settings, start, world.first_frame, is_traced=False)
        if not Steering(first, self.meter).come_to_rest() or first.state.respawns:
            raise TraverseError(
                f"there is no ground under the start {coordinates(start.position, 'g')}"
            )
        crawls = "crouch" in moves and settings.crouch_speed > 0
        heights = [settings.height, settings.crouch_height] if crawls else [settings.height]
        self._capsules = [Capsule.of(settings, world.solid, height) for height in heights]
        self.surfaces = Surfaces(world, settings, heights[-1], self.meter, first.state.position)
        self._planner = self.planner_for(lambda feet: self.node_at(feet) is None)
        self.moves, self._move_of_event = self._planner.moves, moves_by_event()
        """Those that are allowed, and that the character has."""
        self.columns: dict[Column, list[NavNode]] = {}
        self.nodes: list[NavNode] = []
        self.boundaries: list[tuple[NavNode, Boundary]] = []
        self.banned: set[OffMeshLink] = set()
        self.stumbles: list[Vec3] = []
        """Where a walk that works in one stride did not when it was played tick by tick."""
        self._priority, self._order = priority, itertools.count()
        self._queue: list[Any] = []
        locked = self._capsules[0].locked
        ways = ((1, 0), (-1, 0), (0, 1), (0, -1))
        self._ways = [(x, y) for x, y in ways if not (locked and x * locked[0] + y * locked[1])]
        self._arrive(NavNode(first.state.footing, first.state.crouched, self.moves[WALK]))

    def planner_for(self, is_wanted: Callable[[Vec3], bool]) -> Planner:
        return Planner(self.surfaces, self.settings, self._allowed, self.steering_at, is_wanted)

    def node_at(self, position: Vec3) -> NavNode | None:
        reach = 1.6 * self.settings.radius
        nodes = self.columns.get(self.surfaces.column_of(position[0], position[1]), ())
        return next((node for node in nodes if abs(node.position[2] - position[2]) < reach), None)

    def explore(self) -> Iterator[NavNode | None]:
        """Do the work piece by piece, and yield each new place as it is settled."""
        while self._queue:
            job = heapq.heappop(self._queue)[2]
            if not isinstance(job, NavNode):
                self._try(*job)
                yield None
            elif known := self.node_at(job.position):
                known.entries += job.entries
            else:
                if len(self.nodes) >= MOST_NODES:
                    raise TraverseError(
                        f"the level has over {MOST_NODES:,} places to stand; "
                        "limit collision to a part of it"
                    )
                self.nodes.append(job)
                self.columns.setdefault(self.surfaces.column_of(*job.position[:2]), []).append(job)
                self._walk_from(job)
                yield job

    def _arrive(self, node: NavNode) -> None:
        priority = self._priority(node.move.rank, node.cost, node.position, -1.0)
        heapq.heappush(self._queue, (priority, next(self._order), node))

    def _connect(self, target: NavNode, cost: float, edge: Edge) -> None:
        source = edge.source
        if known := self.node_at(target.position):
            known.entries.append(source)
        else:
            target.move, target.cost = hardest((source.move, target.move)), source.cost + cost
            target.came_by, target.entries = edge, [source]
            self._arrive(target)

    def _walk_from(self, node: NavNode) -> None:
        x, y, z = node.position
        column = self.surfaces.column_of(x, y)
        for dx, dy in self._ways:
            beside = (column[0] + dx, column[1] + dy)
            known = self.node_at((*self.surfaces.middle_of(beside), z))
            # A level walk that was proved one way holds the other way too.
            if (
                known in node.entries
                and known
                and abs(known.position[2] - z) < self.settings.step_height / 2
            ):
                known.entries.append(node)
            else:
                self._walk(node, beside, (float(dx), float(dy)))

    def _walk(self, node: NavNode, beside: Column, way: Vec2) -> None:
        (x, y, _), (to_x, to_y) = node.position, self.surfaces.middle_of(beside)
        for capsule in self._capsules[-1:] if node.crouched else self._capsules:
            self.meter.ticks += 2
            placed = walk(capsule, node.footing, to_x - x, to_y - y, self.settings.snap_distance)
            is_low, support = capsule is not self._capsules[0], placed.support
            if self.stumbles and self._is_stumble(node.position, placed.position):
                support = None  # So it is a boundary, and a jump is tried.
            if support and self.surfaces.column_of(*placed.position[:2]) == beside:
                must_crouch = is_low and self._capsules[0].obstacle(placed.position) is not None
                target = NavNode(
                    Footing.on(placed.position, support),
                    must_crouch,
                    self.moves["crouch" if is_low else WALK],
                )
                cost = math.dist(node.position, placed.position) * (2 if is_low else 1)
                self._connect(target, cost, Edge(node, None, is_low))
                return
            if not is_low or node.crouched:
                wall = placed.barriers[0] if support and placed.barriers else None
                at = Footing.on(placed.position, support) if support else node.footing
                self._queue_candidates(node, Boundary(at, node.crouched, way, wall))
            if support is None:
                return

    def _queue_candidates(self, node: NavNode, boundary: Boundary) -> None:
        self.boundaries.append((node, boundary))
        for candidate in self._planner.candidates(boundary):
            moves = [self.moves[name] for name in candidate.moves]
            cost = max(move.cost for move in moves) * self.settings.radius
            cost += math.dist(boundary.footing.position, candidate.towards)
            rank = hardest([node.move, *moves]).rank
            priority = self._priority(
                rank, node.cost + cost, candidate.towards, candidate.difficulty
            )
            heapq.heappush(self._queue, (priority, next(self._order), (node, candidate, cost)))

    def _is_stumble(self, start: Vec3, end: Vec3) -> bool:
        """A step that is too high goes on to either side, so it is avoided more widely."""
        is_step = end[2] - start[2] > self.settings.step_height / 2
        near = self.surfaces.cell * (STEP_WIDTH if is_step else 0.5)
        return any(math.dist(end, stumble) < near for stumble in self.stumbles)

    def steering_at(self, footing: Footing, crouched: bool, is_traced: bool = False) -> Steering:
        """A character that stands still there."""
        settings = self.settings
        height = settings.crouch_height if crouched else settings.height
        state = State(
            footing.position,
            height=height,
            activity=STANDING,
            grounded=True,
            crouched=crouched,
            ground_normal=footing.normal,
            ground_level=footing.level,
            standing_height=settings.height,
            safe_height=height,
            safe_position=footing.position,
        )
        self.meter.ticks += 2
        start = Start(footing.position, 0.0, state)
        steering = Steering(Controller(self.world, settings, start, 0.0, is_traced), self.meter)
        steering.is_crouching = crouched
        return steering

    def _try(self, node: NavNode, candidate: LinkCandidate, cost: float) -> None:
        for link, target in self.outcomes(self._planner, candidate):
            self._connect(target, cost, Edge(node, link, node.crouched))

    def outcomes(
        self, planner: Planner, candidate: LinkCandidate
    ) -> Iterator[tuple[OffMeshLink, NavNode]]:
        """Where it leads. Each node has the hardest move that its link took."""
        for link, steering in planner.play(candidate):
            state, plain = steering.state, self.moves[WALK]
            used = [self._move_of_event.get(event.type, plain) for event in steering.trace.events]
            is_allowed = all(move.name in self.moves for move in used)
            if is_allowed and link not in self.banned and not state.respawns:
                yield link, NavNode(state.footing, state.crouched, hardest([plain, *used]))
