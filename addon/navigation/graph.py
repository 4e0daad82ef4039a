"""The places that a character gets to and the links between them, found outwards from a start.

A walk between neighbours is proved by the mover itself. Where a walk fails, `candidates.py` offers
off-mesh links, and each is proved by playing it.
"""

import heapq
import itertools
import math
from collections import Counter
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
from ..simulation.commands import CROUCH as CROUCH_BUTTON
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.state import STANDING, State
from ..simulation.trace import Start
from .links import OffMeshLink
from .moves import CLIMB, CROUCH, JUMP, WALK, WALL_JUMP, Moves
from .planner import Boundary, LinkCandidate, Planner
from .surfaces import Column, Surfaces

MOST_NODES = 600_000
TRIES_A_TARGET = 3
STEP_WIDTH = 6
"""In cells."""
MOVE_OF_EVENT = {
    "crouch": CROUCH,
    "jump": JUMP,
    "grab": CLIMB,
    "climb": CLIMB,
    "wall_jump": WALL_JUMP,
}


@dataclass(slots=True, eq=False)
class NavNode:
    footing: Footing
    crouched: bool
    move: int = WALK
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
"""Orders the work, from a move, a cost so far, a position, and a difficulty that is -1 for none."""


class Graph:
    def __init__(
        self, world: World, settings: Settings, moves: Moves, start: Start, priority: Priority
    ) -> None:
        self.world, self.settings, self.moves, self.meter = world, settings, moves, Meter()
        first = Controller(world, settings, start, world.first_frame)
        if not Steering(first, self.meter).come_to_rest() or first.state.respawns:
            raise TraverseError(
                f"there is no ground under the start {coordinates(start.position, 'g')}"
            )
        heights = [settings.height, settings.crouch_height][
            : 1 + (CROUCH in moves and settings.crouch_speed > 0)
        ]
        self._capsules = [Capsule.of(settings, world.solid, height) for height in heights]
        self.surfaces = Surfaces(world, settings, heights[-1], self.meter, first.state.position)
        self.planner = Planner(
            self.surfaces,
            settings,
            moves,
            self.steering_at,
            lambda feet: self.node_at(feet) is None,
        )
        self.columns: dict[Column, list[NavNode]] = {}
        self.nodes: list[NavNode] = []
        self.boundaries: list[tuple[NavNode, Boundary]] = []
        self.tries: Counter[Vec3] = Counter()
        self.banned: set[OffMeshLink] = set()
        self.stumbles: list[Vec3] = []
        """Where a walk that works in one stride did not when it was played tick by tick."""
        self._priority, self._order = priority, itertools.count()
        self._queue: list[Any] = []
        locked = self._capsules[0].locked
        self._ways = [
            way
            for way in ((1, 0), (-1, 0), (0, 1), (0, -1))
            if not locked or not way[locked[1] > 0]
        ]
        self._arrive(_node_of(first.state))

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
        priority = self._priority(node.move, node.cost, node.position, -1.0)
        heapq.heappush(self._queue, (priority, next(self._order), node))

    def _connect(
        self, source: NavNode, target: NavNode, move: int, cost: float, edge: Edge
    ) -> None:
        if known := self.node_at(target.position):
            known.entries.append(source)
        else:
            target.move, target.cost = max(source.move, move), source.cost + cost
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
                target = NavNode(Footing.on(placed.position, support), must_crouch)
                cost = math.dist(node.position, placed.position) * (2 if is_low else 1)
                self._connect(node, target, CROUCH * is_low, cost, Edge(node, None, is_low))
                return
            if not is_low or node.crouched:
                wall = placed.barriers[0] if support and placed.barriers else None
                at = Footing.on(placed.position, support) if support else node.footing
                boundary = Boundary(at, node.crouched, way, wall)
                self.boundaries.append((node, boundary))
                for candidate in self.planner.candidates(boundary):
                    move = max(node.move, candidate.move)
                    priority = self._priority(
                        move, node.cost + candidate.cost, candidate.towards, candidate.difficulty
                    )
                    heapq.heappush(self._queue, (priority, next(self._order), (node, candidate)))
            if support is None:
                return

    def _is_stumble(self, start: Vec3, end: Vec3) -> bool:
        """A step that is too high goes on to either side, so it is avoided more widely."""
        is_step = end[2] - start[2] > self.settings.step_height / 2
        near = self.surfaces.cell * (STEP_WIDTH if is_step else 0.5)
        return any(math.dist(end, stumble) < near for stumble in self.stumbles)

    def steering_at(self, footing: Footing, crouched: bool) -> Steering:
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
        steering = Steering(
            Controller(self.world, settings, Start(footing.position, 0.0, state), 0.0), self.meter
        )
        steering.posture = CROUCH_BUTTON * crouched
        return steering

    def _try(self, node: NavNode, candidate: LinkCandidate) -> None:
        for link, target, move in self.outcomes(candidate):
            self._connect(node, target, move, candidate.cost, Edge(node, link, node.crouched))

    def outcomes(self, candidate: LinkCandidate) -> Iterator[tuple[OffMeshLink, NavNode, int]]:
        """Play an attempt that is still needed. Gives where it leads, and by which move."""
        if candidate.target:
            if (
                not self.planner.is_wanted(candidate.target)
                or self.tries[candidate.target] >= TRIES_A_TARGET
            ):
                return
            self.tries[candidate.target] += 1
        for link, steering in candidate.play():
            used = {MOVE_OF_EVENT.get(event.type, WALK) for event in steering.trace.events}
            if used <= self.moves and link not in self.banned and not steering.state.respawns:
                yield link, _node_of(steering.state), max(used, default=WALK)


def _node_of(state: State) -> NavNode:
    return NavNode(state.footing, state.crouched)
