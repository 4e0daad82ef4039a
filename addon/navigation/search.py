"""One search over place and time, outwards from a start.

A node is a floor, one of the intervals in which that is free, and the earliest time of getting
there. This is safe-interval path planning, so waiting for a door is no special case. Walks cost
next to nothing and come first. Each gap that a move might cross is then tried, in the order that
the search was given, but only while what lies beyond it is still wanted.
"""

import copy
import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import Vec3, along
from ..kinematics.ground import Footing
from ..routes.steering import Steering
from ..simulation.controller import Controller
from ..simulation.platforms import in_space_of
from ..simulation.state import State
from .goals import MARGIN, Objective
from .hazards import meets
from .links import GROUNDED, Link, Outcome
from .moves import WALK, Move, hardest, media
from .nav_mesh import ALWAYS, Interval, NavMesh
from .raster import BORDER, DIRECTIONS
from .rollout import GROUND, support_of
from .surfaces import Floor, Patch
from .topology import BLOCK, FAR
from .tracks import GOAL
from .walks import step_to

WALKING, STEPPING, LOOKING = -1.0, -0.75, -0.5
"""As difficulties: sure walks come first, then the others, then looking round, and then tries."""
SOONER = 0.25
"""In seconds. While time matters, a way that saves this much replaces one that is known."""
STRAIGHTENED = 0.92
"""A straight line is at least this share of a walk in eight directions."""
WAITING = 0.02
"""What a second of it costs, where any way will do. Otherwise all else would be tried meanwhile."""
NODES_A_TICK = 5

Order = Callable[[int, float, Vec3, float], Any]
"""Sorts the work, by a move's rank, a cost so far, a position and a difficulty."""


def plainest_first(rank: int, cost: float, _position: Vec3, difficulty: float) -> object:
    """All that a plainer move reaches is found first, and the easiest tries before the rest."""
    return rank, difficulty, cost


@dataclass(slots=True, eq=False)
class Node:
    floor: Floor
    time: float
    cost: float
    """The time, and more for each move, so that a route makes none that a detour saves."""
    move: Move
    """The hardest that it takes to get here."""
    parent: "Node | None" = None
    opens: float = 0.0
    closes: float = math.inf
    link: Link | None = None
    """None for a walk."""
    footing: Footing | None = None
    """In the raster of its floor. None on clear floor."""
    is_low: bool = False
    """It crouches to get here."""
    crouched: bool = False
    is_goal: bool = False

    @property
    def feet(self) -> Vec3:
        return self.footing.position if self.footing else self.floor.feet

    @property
    def patch(self) -> Patch:
        assert self.floor.patch
        return self.floor.patch

    def chain(self) -> list["Node"]:
        """From the start."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]


class Search:
    """It walks, and takes the links that it is given. `tries.py` finds those."""

    def __init__(self, mesh: NavMesh, order: Order, objective: Objective) -> None:
        self.nodes: dict[Floor, list[Node]] = {}
        """Those that are settled, the first for each floor first."""
        self.held: dict[Patch, float] = {}
        """From when each patch can be stood on for good."""
        self.stays: dict[Patch, list[Interval]] = {}
        """The times that have been had on the others."""
        self.sites: dict[Hashable, Node] = {}
        """A node for each patch and interval, to look round from."""
        self.links: dict[Floor, list[Link]] = {}
        self.steps: dict[Floor, list[Floor]] = {}
        """For each floor, those from which a walk to it has been proved."""
        self.shut: set[Floor] = set()
        """Those that were never free by the time that it got to them."""
        self.unmapped: dict[Hashable, Floor] = {}
        """Places with no floor in the raster: afloat, or on something thin."""
        self.homes: Container[Floor] = ()
        self.dead_ends: Container[Floor] = ()
        """It ends at any of the first, and leaves the second alone."""
        self.tries, self.depth = Counter[Hashable](), 0
        self.on_site: Callable[[Node], object] = lambda _node: None
        self._aim(mesh, order, objective)

    def _aim(self, mesh: NavMesh, order: Order, objective: Objective) -> None:
        self.mesh, self.order, self.objective = mesh, order, objective
        self.hurries_until = max(mesh.watch.settles, mesh.terms.before or 0.0)
        self._queue: list[Any] = []
        self._offered: dict[Hashable, Any] = {}
        self._count, self._speed = itertools.count(), mesh.settings.top_speed or 1.0
        self._seconds = [
            STRAIGHTENED * math.hypot(*each) * mesh.surfaces.cell / self._speed
            for each in DIRECTIONS
        ]
        self._region = objective.region(mesh.goal_box(objective.target), mesh.settings)
        is_any_way = not (mesh.terms.before or getattr(objective, "must_stand", False))
        self._patience = WAITING if is_any_way else 1.0
        self._may_meet: dict[Patch, bool] = {}

    def fork(self, mesh: NavMesh, order: Order, objective: Objective) -> "Search":
        """Go on from a search that has ended, and leave that as it is."""
        other = copy.copy(self)
        for name in ("held", "sites", "shut", "unmapped", "tries"):
            setattr(other, name, getattr(self, name).copy())
        # Their lists are replaced, and never changed.
        other.nodes, other.stays = self.nodes.copy(), self.stays.copy()
        other.links, other.steps = self.links.copy(), self.steps.copy()
        other._aim(mesh, order, objective)
        if other._region or objective.wants_deaths:
            for nodes in self.nodes.values():
                for node in nodes:
                    other._look_for_goal(node)
                    for link in self.links.get(node.floor, ()):
                        other._pass_goal(node, link)
        return other

    def from_node(self, node: Node, order: Order, objective: Objective) -> "Search":
        """Begin anew, but with the links that are known."""
        other = Search(self.mesh, order, objective)
        other.links, other.unmapped, other.depth = self.links, self.unmapped, self.depth
        other.push(node, 0, node.cost, node.feet, WALKING)
        return other

    def start(self) -> None:
        mesh, terms = self.mesh, self.mesh.terms
        steering = Steering(
            Controller(mesh.world, mesh.settings, terms.start, terms.frame, False), mesh.meter
        )
        if (
            not come_to_rest(steering)
            or steering.state.respawns != (terms.start.state or State()).respawns
        ):
            raise TraverseError(
                f"there is no ground under the start {coordinates(terms.start.position, 'g')}"
            )
        state, seconds, movers = steering.state, steering.trace.duration, mesh.world.movers
        own = in_space_of(
            movers.find(steering.controller.frame, state.platform) if movers else None,
            state.position,
        )
        floor, footing = self._place_of(state, support_of(steering), own or state.position, seconds)
        self.depth = 0 if state.platform else floor.depth
        opens, closes = next(
            (each for each in mesh.intervals(floor) if each[0] <= seconds <= each[1]),
            (seconds, seconds),
        )
        node = Node(floor, seconds, seconds, mesh.moves[WALK], None, opens, closes, None, footing)
        node.crouched = state.crouched
        self.push(node, 0, seconds, state.position, WALKING)

    def push(self, job: object, rank: int, cost: float, position: Vec3, difficulty: float) -> None:
        """A node, or a function to call."""
        heapq.heappush(
            self._queue, (self.order(rank, cost, position, difficulty), next(self._count), job)
        )

    def work(self) -> Iterator[Node | None]:
        """Until nothing is left. It pauses now and then, and gives a node that ends the search."""
        queue, meter, count = self._queue, self.mesh.meter, 0
        while queue:
            job = heapq.heappop(queue)[2]
            if type(job) is not Node:
                before = meter.ticks
                job()
                count += 1 + int(NODES_A_TICK * (meter.ticks - before))
            elif job.is_goal or (job.floor in self.homes and job.closes == math.inf):
                yield job
            else:
                self._settle(job)
                meter.ticks, count = meter.ticks + 1 / NODES_A_TICK, count + 1
            if count > 500:
                count = 0
                yield None

    def is_wanted(self, patch: Patch, seconds: float = math.inf) -> bool:
        """For one who could get there at a time."""
        if (since := self.held.get(patch)) is not None:
            return seconds < min(since - 4 * SOONER, self.hurries_until)
        first = patch.floors[0]
        return (
            first.depth <= self.depth
            and first not in self.dead_ends
            and not self.mesh.is_cramped(patch)
        )

    def times_on(self, patch: Patch) -> list[Interval]:
        return [*self.stays.get(patch, ()), (self.held.get(patch, math.inf), math.inf)]

    def gains_by(self, node: Node, link: Link, target: Patch) -> bool:
        """Whether a link gets to its target, to a new floor, or to a known one much sooner."""
        end, time = self.end_of(link.outcome)[0], max(node.time, link.opens) + self._duration(link)
        if end.patch is target or end not in self.nodes:
            return True
        return time < min(self.nodes[end][0].time - SOONER, self.hurries_until)

    def position_of(self, node: Node) -> Vec3:
        return self.mesh.position(node.patch.body, node.feet, node.time)

    def _is_news(self, floor: Floor, closes: float, time: float) -> bool:
        for old in self.nodes.get(floor, ()):
            if old.closes == closes and time >= min(old.time - SOONER, self.hurries_until):
                return False
        return floor not in self.dead_ends

    def _settle(self, node: Node) -> None:
        floor, patch = node.floor, node.patch
        if floor in self.nodes or self.dead_ends:
            if not self._is_news(floor, node.closes, node.time):
                return
            self.nodes[floor] = [*self.nodes.get(floor, ()), node]
        else:
            self.nodes[floor] = [node]
        if node.closes < math.inf:
            self.stays[patch] = [*self.stays.get(patch, ()), (node.time, node.closes)]
            self._note_site(node, (patch, int(node.closes)))
        elif patch not in self.held or node.time < self.held[patch] - SOONER:
            self.held[patch] = node.time
            self._note_site(node, patch)
        if self._region:
            self._look_for_goal(node)
        if patch.medium:
            self._float_from(node)
        else:
            self._walk_from(node)
        for link in self.links.get(floor, ()):
            self.take(node, link)

    def _note_site(self, node: Node, key: Hashable) -> None:
        patch = node.patch
        if patch.medium:
            x, y = (index // BLOCK for index in node.floor.column)
            sides = (direction for _, direction in patch.brinks)
            key = x, y, round(node.feet[2] / self.mesh.settings.height), node.closes, *sides
        if patch.floors and (
            key not in self.sites
            or node.time < min(self.sites[key].time - SOONER, self.hurries_until)
        ):
            self.sites[key] = node
            self.on_site(node)

    def _walk_from(self, node: Node) -> None:
        floor, mesh, nodes, offered = node.floor, self.mesh, self.nodes, self._offered
        is_plain, rank = mesh.is_plain and not self.hurries_until, node.move.rank
        for other, seconds in zip(floor.sure, self._seconds, strict=False):
            if other and other.patch is None:
                other = mesh.surfaces_of(node.patch.body).floor_at(other.feet)
            if other is None or (is_plain and other in nodes):
                continue
            if not is_plain:
                self._offer(node, other, seconds)
                continue
            # What follows is `_offer` with no intervals. Most of a large level comes this way.
            priority = self.order(rank, node.cost + seconds, other.feet, WALKING)
            if other not in offered or priority < offered[other]:
                offered[other] = priority
                job = Node(other, node.time + seconds, node.cost + seconds, node.move, node)
                heapq.heappush(self._queue, (priority, next(self._count), job))
        sides = floor.beside if floor.area else [floor] * 4
        for number, (other, direction) in enumerate(zip(sides, DIRECTIONS, strict=False)):
            if other is None or (floor.sure and floor.sure[number]):
                continue
            if other.patch is None:
                other = mesh.surfaces_of(node.patch.body).floor_at(other.feet) or other
            is_worth_it = other.is_gate or other.layer < floor.layer or not other.layer
            if is_worth_it and mesh.surfaces.capsule.in_plane(*direction) == direction:
                self.push(
                    lambda o=other, d=direction: self._step(node, o, d),
                    rank,
                    node.cost + 2 * self._seconds[0],
                    self.position_of(node),
                    STEPPING,
                )

    def _step(self, node: Node, other: Floor, direction: tuple[int, int]) -> None:
        """To a floor that the raster is not sure of, unless it has been got to meanwhile."""
        mesh, body, (column, row) = self.mesh, node.patch.body, node.floor.column
        is_steady = other.patch and mesh.intervals(other) is ALWAYS
        if other is not node.floor and is_steady and not self._is_news(other, math.inf, node.time):
            return
        if is_steady and not (self.hurries_until or self._leads_on(other, BORDER - 1)):
            return
        surfaces = mesh.surfaces_of(body)
        footing = node.footing or surfaces.stand(node.floor)
        beside = column + direction[0], row + direction[1]
        if not (step := footing and step_to(surfaces, footing, node.crouched, beside)):
            return
        floor = surfaces.floor_at(feet := step.end.position)
        # With a floor beside it, a place that has none is only the feet over that floor's edge.
        if floor or not any(
            surfaces.floor_at(along(feet, each, surfaces.cell)) for each in DIRECTIONS
        ):
            floor = floor or self._unmapped(feet, body, "")
            self.steps[floor] = [*self.steps.get(floor, ()), node.floor]
            move = mesh.moves["crouch" if step.is_low else WALK]
            seconds = self._seconds[0] * (
                self._speed / mesh.settings.crouch_speed if step.is_low else 1
            )
            self._offer(node, floor, seconds, move, step.end, step.is_low, step.crouched)

    def _leads_on(self, floor: Floor, hops: int) -> bool:
        """Whether it is more than a rim, or has anything within some hops that is still wanted."""
        if floor.patch is None or not floor.area or floor in self.homes:
            return True
        if floor not in self.nodes:
            is_large = floor.layer in (0, FAR) and floor.area > self.mesh.surfaces.cell**2 / 2
            if is_large or (floor.patch.floors and self.is_wanted(floor.patch)):
                return True
        return bool(hops) and any(
            each and each not in self.nodes and self._leads_on(each, hops - 1)
            for each in floor.beside
        )

    def _float_from(self, node: Node) -> None:
        medium = node.patch.medium
        for feet in media()[medium].beside(self.mesh.surfaces, node.floor.feet):
            floor = self._unmapped(feet, None, medium)
            if not (self.mesh.is_plain and floor in self.nodes):
                self.steps[floor] = [*self.steps.get(floor, ()), node.floor]
                self._offer(node, floor, 2 * math.dist(feet, node.feet) / self._speed)

    def _offer(
        self,
        parent: Node,
        floor: Floor,
        seconds: float,
        move: Move | None = None,
        footing: Footing | None = None,
        is_low: bool = False,
        crouched: bool = False,
        link: Link | None = None,
    ) -> None:
        """In each interval of a floor that it can get to, by waiting first if need be."""
        mesh, move = self.mesh, hardest((parent.move, move)) if move else parent.move
        earliest, latest, extra = (
            parent.time + seconds,
            parent.closes + seconds + mesh.watch.step,
            0.0,
        )
        intervals = mesh.intervals(floor)
        if link:
            earliest, latest = (
                max(earliest, link.opens + seconds),
                min(latest, link.closes + seconds),
            )
            extra = link.move.cost * mesh.settings.radius / self._speed
            if link.opens == link.closes and not any(a <= earliest <= b for a, b in intervals):
                intervals = [(earliest, earliest + 2 * mesh.watch.step)]  # It did get there.
        if not intervals or intervals[-1][1] < earliest:
            self.shut.add(floor)
        for opens, closes in intervals:
            time = max(earliest, opens)
            if time > latest + 1e-9:
                break
            if time > closes or not self._is_news(floor, closes, time):
                continue
            first = self.nodes[floor][0].time if floor in self.nodes else earliest
            if closes < math.inf and opens > mesh.lap_after(first):
                break
            cost = parent.cost + seconds + extra + self._patience * (time - parent.time - seconds)
            node = Node(
                floor, time, cost, move, parent, opens, closes, link, footing, is_low, crouched
            )
            priority = self.order(
                move.rank, cost * (floor not in self.homes), self.position_of(node), WALKING
            )
            key = floor, closes, move.rank * (floor in self.nodes)
            known = self._offered.get(key)
            if (
                known is None
                or priority < known[0]
                or time < min(known[1] - SOONER, self.hurries_until)
            ):
                self._offered[key] = priority, time
                heapq.heappush(self._queue, (priority, next(self._count), node))

    def add(self, node: Node, link: Link) -> Link:
        """A link that has been played from a node's floor. It is given back with its end."""
        outcome = link.outcome
        if outcome.support:
            link = link._replace(end=self.end_of(outcome)[0])
        self.links[node.floor] = [*self.links.get(node.floor, ()), link]
        for each in self.nodes[node.floor]:
            self.take(each, link)
        return link

    def take(self, node: Node, link: Link) -> None:
        outcome = link.outcome
        if node.time > link.closes + 1e-9 or link.opens > node.closes + self.mesh.watch.step:
            return
        self._pass_goal(node, link)
        if link.end:
            footing, crouched = self.end_of(outcome)[1], outcome.state.crouched
            self._offer(
                node, link.end, self._duration(link), link.move, footing, False, crouched, link
            )

    def _duration(self, link: Link) -> float:
        """A link that can be taken at any moment is taken at a run, which saves its run-up."""
        path, rate = link.outcome.path, self.mesh.settings.tick_rate
        run_up = int((path[:, 4] != GROUNDED).argmax()) if link.opens < link.closes else 0
        return (link.outcome.duration - run_up) / rate

    def end_of(self, outcome: Outcome) -> tuple[Floor, Footing | None]:
        seconds = (outcome.seconds or 0.0) + outcome.duration / self.mesh.settings.tick_rate
        return self._place_of(outcome.state, outcome.support, outcome.own_position, seconds)

    def _place_of(
        self, state: State, support: str, own: Vec3, seconds: float
    ) -> tuple[Floor, Footing | None]:
        if support != GROUND:
            return self._unmapped(state.position, None, support), None
        body, feet = self.mesh.body_under(state.platform, seconds), state.position
        if body:
            feet = self.mesh.bodies[body].track.movers[self.mesh.bodies[body].step].to_world(own)
        footing = Footing(
            feet, state.ground_normal, state.ground_level + feet[2] - state.position[2]
        )
        return self.mesh.surfaces_of(body).floor_at(feet) or self._unmapped(feet, body, ""), footing

    def _unmapped(self, feet: Vec3, body: Hashable, medium: str) -> Floor:
        surfaces = self.mesh.surfaces
        column = surfaces.column_of(feet[0], feet[1])
        key = column, round(feet[2] / surfaces.cell), body, medium
        if key not in self.unmapped:
            floor = self.unmapped[key] = Floor(column, feet)
            patch = Patch.of(floor, body)
            patch.medium = medium
            beside = media()[medium].beside(surfaces, feet) if medium else []
            columns = {surfaces.column_of(x, y) for x, y, _ in beside}
            is_on_top = beside and max(z for _, _, z in beside) < feet[2] + surfaces.cell / 2
            floor.area = surfaces.cell**2 * bool(is_on_top)
            for dx, dy in DIRECTIONS[:4]:
                if (column[0] + dx, column[1] + dy) not in columns and surfaces.capsule.in_plane(
                    dx, dy
                ) == (dx, dy):
                    patch.brinks.append((feet, (dx, dy)))
        return self.unmapped[key]

    def _look_for_goal(self, node: Node) -> None:
        """It may have to wait there, for a goal that moves or for a ride to take it to one."""
        mesh, patch = self.mesh, node.patch
        if self._region is None:
            return
        if patch not in self._may_meet:
            box, reach = mesh.box_of(patch), BLOCK * mesh.surfaces.cell
            low, high = np.subtract(box[:3], reach), np.add(box[3:], reach)
            self._may_meet[patch] = bool(meets(np.array(self._region), low, high))
        if not self._may_meet[patch]:
            return
        times = [node.time]
        if patch.body or GOAL in mesh.bodies:
            last = min(node.closes, mesh.lap_after(node.time))
            times += np.arange(node.time + mesh.watch.step, last, 2 * mesh.watch.step).tolist()
        height = mesh.settings.crouch_height if node.crouched else mesh.settings.height
        feet = (
            mesh.positions(patch.body, node.feet, np.array([*map(mesh.step_of, times)]))
            if len(times) > 1
            else np.array([node.feet])
        )
        rows = np.column_stack(
            [feet, np.tile((height, GROUNDED * (not patch.medium)), (len(feet), 1))]
        )
        if (index := self._first_met(rows, times)) is not None:
            self._end(
                Node(
                    node.floor,
                    times[index],
                    node.cost + times[index] - node.time,
                    node.move,
                    node,
                    closes=node.closes,
                    footing=node.footing,
                    crouched=node.crouched,
                )
            )

    def _pass_goal(self, node: Node, link: Link) -> None:
        outcome, death = link.outcome, link.outcome.death
        verdict = death and self.objective.verdict_on(death)
        is_over = outcome.support or (death and self.mesh.terms.may_die)
        if not (is_over and (self._region or verdict)) or node.time > link.closes + 1e-9:
            return
        leaves = max(node.time, link.opens)
        if verdict is None:
            times = leaves + np.arange(len(outcome.path)) / self.mesh.settings.tick_rate
            verdict = self._first_met(outcome.path, times.tolist()) is not None
        if verdict and leaves <= node.closes + self.mesh.watch.step:
            time = leaves + self._duration(link)
            # A way that it lives through is better, even where a death will do.
            cost = node.cost + time - node.time + 1 + 10 * bool(death)
            footing = self.end_of(outcome)[1] if link.end else None
            self._end(
                Node(
                    link.end or node.floor,
                    time,
                    cost,
                    hardest((node.move, link.move)),
                    node,
                    link=link,
                    footing=footing,
                )
            )

    def _first_met(self, rows: Any, times: list[float]) -> int | None:
        mesh, region = self.mesh, self._region
        assert region
        is_near = ((rows[:, :3] >= region[:3]) & (rows[:, :3] <= region[3:])).all(axis=1)
        for index in np.flatnonzero(is_near).tolist():
            x, y, z, height, support = rows[index].tolist()
            state, frame = (
                State((x, y, z), height=height, grounded=support == GROUNDED),
                mesh.watch.frame_of(times[index]),
            )
            mesh.meter.ticks += 0.5
            if self.objective.is_met(mesh.world, state, mesh.settings.radius, frame, MARGIN):
                return int(index)

        return None

    def _end(self, node: Node) -> None:
        node.is_goal = True
        self.push(node, node.move.rank, node.cost, self.position_of(node), WALKING)


def come_to_rest(steering: Steering) -> bool:
    """On the ground, or afloat."""
    for _ in range(steering.ticks(5)):
        if support_of(steering) and not any(steering.state.input_velocity):
            return True
        steering.tick()
    return False
