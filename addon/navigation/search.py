"""One search over place and time, outwards from a start.

A node is a floor, one of the intervals in which that is free, and the earliest time of getting
there. This is safe-interval path planning, so waiting for a door is no special case. Walks cost
next to nothing and come first. Each gap that a move might cross is then tried, in the order that
the search was given, but only while what lies beyond it is still wanted.
"""

import copy
import functools
import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator, Mapping
from typing import Any

from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import Vec3, along
from ..routes.steering import Steering
from ..simulation.controller import Controller
from ..simulation.platforms import in_space_of
from ..simulation.state import State
from .arrivals import Arrivals
from .goals import Objective
from .links import Link
from .moves import WALK, hardest, media
from .nav_mesh import ALWAYS, Interval, NavMesh
from .nodes import STEPPING, WALKING, Edge, Node, Order
from .places import Places
from .raster import BORDER, DIRECTIONS
from .rollout import come_to_rest, support_of
from .surfaces import Floor, Patch
from .topology import BLOCK, FAR
from .walks import step_to

SOONER = 0.25
"""In seconds. While time matters, a way that saves this much replaces one that is known."""
WORTH_A_TRY = 1.0
"""In seconds: what a new link has to save."""
STRAIGHTENED = 0.92
"""A straight line is at least this share of a walk in eight directions."""
NODES_A_TICK = 5
NODES_A_PAUSE = 500


class Search:
    """It walks, and takes the links that it is given. `tries.py` finds those."""

    def __init__(self, mesh: NavMesh, order: Order, objective: Objective) -> None:
        self.nodes: dict[Floor, list[Node]] = {}
        """Those that are settled, the first for each floor first."""
        self.held: dict[Patch, float] = {}
        """From when each patch can be stood on for good."""
        self.times_to_beat: Mapping[Patch, float] = {}
        """The same, of an earlier search that this one is to better."""
        self.stays: dict[Patch, list[Interval]] = {}
        """The times that have been had on the others."""
        self.sites: dict[Hashable, Node] = {}
        """A node for each patch and interval, to look round from."""
        self.links: dict[Floor, list[Link]] = {}
        self.steps: dict[Floor, list[Floor]] = {}
        """For each floor, those from which a walk to it has been proved."""
        self.shut: set[Floor] = set()
        """Those that were never free by the time that it got to them."""
        self.places = Places()
        self.homes: Container[Floor] = ()
        self.dead_ends: Container[Floor] = ()
        """It ends at any of the first, and leaves the second alone."""
        self.counts = Counter[Hashable]()
        """Of what has been tried."""
        self.depth = 0
        """How many closed meshes the start is inside."""
        self.on_site: Callable[[Node], object] = lambda _node: None
        self._aim(mesh, order, objective)

    def _aim(self, mesh: NavMesh, order: Order, objective: Objective) -> None:
        self.mesh, self.order, self.objective = mesh, order, objective
        self._arrivals = Arrivals(mesh, objective)
        self._queue: list[Any] = []
        self._offered: dict[Hashable, Any] = {}
        self._count, self._speed = itertools.count(), mesh.settings.top_speed or 1.0
        stride = STRAIGHTENED * mesh.surfaces.cell / self._speed
        self._seconds = [stride * math.hypot(*each) for each in DIRECTIONS]

    def fork(self, mesh: NavMesh, order: Order, objective: Objective) -> "Search":
        """Go on from a search that has ended, and leave that as it is."""
        other = copy.copy(self)
        # The lists in these are replaced, and never changed, so shallow copies do.
        for name in (
            "nodes",
            "held",
            "stays",
            "sites",
            "links",
            "steps",
            "shut",
            "places",
            "counts",
        ):
            setattr(other, name, getattr(self, name).copy())
        other._aim(mesh, order, objective)
        for node in itertools.chain(*self.nodes.values()) if other._arrivals.is_possible else ():
            other._end(other._arrivals.by_waiting(node))
            for link in self.links.get(node.floor, ()):
                other._end(other._arrivals.by_link(node, link))
        return other

    def anew(self, order: Order, objective: Objective) -> "Search":
        """With no nodes. It shares the links and the places that are known."""
        other = Search(self.mesh, order, objective)
        other.links, other.places, other.depth = self.links, self.places, self.depth
        return other

    def start(self) -> None:
        mesh, terms = self.mesh, self.mesh.terms
        controller = Controller(mesh.world, mesh.settings, terms.start, terms.frame, False)
        steering = Steering(controller, mesh.meter)
        respawns = (terms.start.state or State()).respawns
        if not come_to_rest(steering) or steering.state.respawns != respawns:
            place = coordinates(terms.start.position, "g")
            raise TraverseError(f"there is no ground under the start {place}")
        state, time, movers = steering.state, steering.trace.duration, mesh.world.movers
        platform = movers.find(controller.frame, state.platform) if movers else None
        own = in_space_of(platform, state.position) or state.position
        floor, footing = self.places.under(mesh, state, support_of(steering), own, time)
        self.depth = 0 if state.platform else floor.depth
        free = (each for each in mesh.intervals(floor) if each[0] <= time <= each[1])
        edge = Edge(footing=footing, crouched=state.crouched)
        self.enter(Node(floor, time, time, mesh.moves[WALK], None, *next(free, (time, time)), edge))

    def enter(self, node: Node) -> None:
        """One that was got to in some other way."""
        self.push(node, node.move.rank, node.cost, self.position_of(node), WALKING)

    def push(self, job: object, rank: int, cost: float, position: Vec3, difficulty: float) -> None:
        """A node, or a function to call."""
        priority = self.order.priority(rank, cost, position, difficulty)
        heapq.heappush(self._queue, (priority, next(self._count), job))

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
            if count > NODES_A_PAUSE:
                count = 0
                yield None

    @property
    def first(self) -> Node:
        return next(iter(self.nodes.values()))[0]

    def position_of(self, node: Node) -> Vec3:
        return self.mesh.position(node.patch.body, node.feet, node.time)

    def is_wanted(self, patch: Patch, seconds: float = math.inf) -> bool:
        """For one who could get there at a time."""
        if patch in self.held or patch in self.times_to_beat:
            return seconds < self._too_late_for(patch)
        first = patch.floors[0]
        is_ruled_out = first in self.dead_ends or self.mesh.is_cramped(patch)
        return first.depth <= self.depth and not is_ruled_out

    def times_on(self, patch: Patch) -> list[Interval]:
        """Those at which getting there is no gain: it has been there, or will be about as soon."""
        watch, stays = self.mesh.watch, self.stays.get(patch, [])
        shifts = [watch.repeats * laps for laps in (1, 2, 3)]
        again = [(a + by, b + by) for a, b in stays if a >= watch.settles for by in shifts]
        had = [(first - SOONER, last) for first, last in (*stays, *again)]
        return [*had, (self._too_late_for(patch), math.inf)]

    def gains_by(self, node: Node, link: Link, target: Patch) -> bool:
        """Whether a link gets to its target, to a new floor, or to a known one sooner."""
        end = self.places.end_of(self.mesh, link.outcome)[0]
        if end.patch is target or end not in self.nodes:
            return True
        return self._is_sooner(max(node.time, link.opens) + link.seconds, self.nodes[end][0].time)

    def add(self, node: Node, link: Link) -> Link:
        """A link that has been played from a node's floor. It is given back with its end."""
        if link.outcome.support:
            end, footing = self.places.end_of(self.mesh, link.outcome)
            link = link._replace(end=end, footing=footing)
        self.links[node.floor] = [*self.links.get(node.floor, ()), link]
        for each in self.nodes[node.floor]:
            self._take(each, link)
        return link

    def _too_late_for(self, patch: Patch) -> float:
        since = min(self.held.get(patch, math.inf), self.times_to_beat.get(patch, math.inf))
        return min(since - WORTH_A_TRY, self.order.hurries_until) if since < math.inf else since

    def _is_sooner(self, time: float, known: float) -> bool:
        """By enough to matter."""
        return time < known - SOONER and time < self.order.hurries_until

    def _is_news(self, floor: Floor, closes: float, time: float) -> bool:
        for old in self.nodes.get(floor, ()):
            if old.closes == closes and not self._is_sooner(time, old.time):
                return False
        return floor not in self.dead_ends

    def _settle(self, node: Node) -> None:
        floor, patch = node.floor, node.patch
        if not self._is_news(floor, node.closes, node.time):
            return
        self.nodes[floor] = [*self.nodes.get(floor, ()), node]
        if node.time > self.order.horizon:
            self.held.setdefault(patch, node.time)
            return
        if node.closes < math.inf:
            self.stays[patch] = [*self.stays.get(patch, ()), (node.time, node.closes)]
            self._note_site(node, (patch, int(node.closes)))
        elif patch not in self.held or node.time < self.held[patch] - SOONER:
            self.held[patch] = node.time
            self._note_site(node, patch)
        if self._arrivals.is_possible:
            self._end(self._arrivals.by_waiting(node))
        if patch.medium:
            self._float_from(node)
        else:
            self._walk_from(node)
            self._step_from(node)
        for link in self.links.get(floor, ()):
            self._take(node, link)

    def _note_site(self, node: Node, key: Hashable) -> None:
        patch = node.patch
        if patch.medium:
            x, y = (index // BLOCK for index in node.floor.column)
            sides = (direction for _, direction in patch.brinks)
            key = x, y, round(node.feet[2] / self.mesh.settings.height), node.closes, *sides
        known = self.sites.get(key)
        if patch.floors and (known is None or self._is_sooner(node.time, known.time)):
            self.sites[key] = node
            self.on_site(node)

    def _walk_from(self, node: Node) -> None:
        """To the floors that the raster is sure of."""
        mesh, nodes, offered, rank = self.mesh, self.nodes, self._offered, node.move.rank
        is_plain, priority_of = mesh.is_plain and not self.order.hurries_until, self.order.priority
        for other, seconds in zip(node.floor.sure, self._seconds, strict=False):
            if other and other.patch is None:
                other = mesh.surfaces_of(node.patch.body).floor_at(other.feet)
            if other is None or (is_plain and other in nodes):
                continue
            if not is_plain:
                self._offer(node, other, seconds)
                continue
            # What follows is `_offer` with no intervals. Most of a large level comes this way.
            priority = priority_of(rank, node.cost + seconds, other.feet, WALKING)
            if other not in offered or priority < offered[other]:
                offered[other] = priority
                job = Node(other, node.time + seconds, node.cost + seconds, node.move, node)
                heapq.heappush(self._queue, (priority, next(self._count), job))

    def _step_from(self, node: Node) -> None:
        """The other walks have to be proved, so they wait in case they are not needed."""
        floor, surfaces = node.floor, self.mesh.surfaces
        for number, other in enumerate(floor.beside if floor.area else [floor] * 4):
            if other is None or (floor.sure and floor.sure[number]):
                continue
            if other.patch is None:
                other = self.mesh.surfaces_of(node.patch.body).floor_at(other.feet) or other
            is_worth_it = other.is_gate or other.layer < floor.layer or not other.layer
            if is_worth_it and surfaces.capsule.in_plane(*DIRECTIONS[number]) == DIRECTIONS[number]:
                job = functools.partial(self._step, node, other, DIRECTIONS[number])
                cost = node.cost + 2 * self._seconds[0]
                self.push(job, node.move.rank, cost, self.position_of(node), STEPPING)

    def _step(self, node: Node, other: Floor, direction: tuple[int, int]) -> None:
        mesh, body, (column, row) = self.mesh, node.patch.body, node.floor.column
        if other.patch and mesh.intervals(other) is ALWAYS:
            if other is not node.floor and not self._is_news(other, math.inf, node.time):
                return
            if not (self.order.hurries_until or self._leads_on(other, BORDER - 1)):
                return
        surfaces, beside = mesh.surfaces_of(body), (column + direction[0], row + direction[1])
        footing = node.edge.footing or surfaces.stand(node.floor)
        if not (step := footing and step_to(surfaces, footing, node.edge.crouched, beside)):
            return
        floor = surfaces.floor_at(feet := step.end.position)
        # With a floor beside it, a place that has none is only the feet over that floor's edge.
        around = (surfaces.floor_at(along(feet, each, surfaces.cell)) for each in DIRECTIONS)
        if floor is None and any(around):
            return
        floor = floor or self.places.unmapped(mesh, feet, body)
        self.steps[floor] = [*self.steps.get(floor, ()), node.floor]
        slowness = self._speed / mesh.settings.crouch_speed if step.is_low else 1.0
        edge = Edge(None, step.end, step.is_low, step.crouched)
        self._offer(node, floor, self._seconds[0] * slowness, edge)

    def _leads_on(self, floor: Floor, hops: int) -> bool:
        """Whether it is more than a rim, or has anything within some hops that is still wanted."""
        if floor.patch is None or not floor.area or floor in self.homes:
            return True
        if floor not in self.nodes:
            is_large = floor.layer in (0, FAR) and floor.area > self.mesh.surfaces.cell**2 / 2
            if is_large or (floor.patch.floors and self.is_wanted(floor.patch)):
                return True
        others = (each for each in floor.beside if each and each not in self.nodes)
        return bool(hops) and any(self._leads_on(each, hops - 1) for each in others)

    def _float_from(self, node: Node) -> None:
        medium = node.patch.medium
        for feet in media()[medium].beside(self.mesh.surfaces, node.floor.feet):
            floor = self.places.unmapped(self.mesh, feet, None, medium)
            if not (self.mesh.is_plain and floor in self.nodes):
                self.steps[floor] = [*self.steps.get(floor, ()), node.floor]
                self._offer(node, floor, 2 * math.dist(feet, node.feet) / self._speed)

    def _take(self, node: Node, link: Link) -> None:
        if self._arrivals.is_possible:
            self._end(self._arrivals.by_link(node, link))
        if link.end and node.can_take(link, self.mesh.watch.step):
            edge = Edge(link, link.footing, crouched=link.outcome.state.crouched)
            self._offer(node, link.end, link.seconds, edge)

    def _offer(self, parent: Node, floor: Floor, seconds: float, edge: Edge = Edge()) -> None:  # noqa: B008
        """In each interval of a floor that it can get to, by waiting first if need be."""
        mesh, link, move, cost = self.mesh, edge.link, parent.move, parent.cost + seconds
        if not (link and link.opens == link.closes):
            seconds *= self.order.pace
        earliest, latest = parent.time + seconds, parent.closes + seconds + mesh.watch.step
        intervals = mesh.intervals(floor)
        if edge.is_low:
            move = hardest((move, mesh.moves["crouch"]))
        if link:
            earliest = max(earliest, link.opens + seconds)
            latest = min(latest, link.closes + seconds)
            move = hardest((move, link.move))
            cost += link.move.cost * mesh.settings.radius / self._speed
            if link.opens == link.closes and not mesh.is_free(floor, earliest):
                intervals = [(earliest, earliest + 2 * mesh.watch.step)]  # It did get there.
        if not intervals or intervals[-1][1] < earliest:
            self.shut.add(floor)
        for opens, closes in intervals:
            if (time := max(earliest, opens)) > latest + 1e-9:
                break
            if time > closes or not self._is_news(floor, closes, time):
                continue
            first = self.nodes[floor][0].time if floor in self.nodes else earliest
            if closes < math.inf and opens > mesh.lap_after(first):
                break
            waiting = self.order.cost_of_waiting * (time - parent.time - seconds)
            self._push_node(Node(floor, time, cost + waiting, move, parent, opens, closes, edge))

    def _push_node(self, node: Node) -> None:
        """Unless a better one for the same floor and interval is in the queue."""
        floor, rank = node.floor, node.move.rank
        cost = 0.0 if floor in self.homes else node.cost
        priority = self.order.priority(rank, cost, self.position_of(node), WALKING)
        known = self._offered.get(key := (floor, node.closes, rank * (floor in self.nodes)))
        if known is None or priority < known[0] or self._is_sooner(node.time, known[1]):
            self._offered[key] = priority, node.time
            heapq.heappush(self._queue, (priority, next(self._count), node))

    def _end(self, node: Node | None) -> None:
        if node:
            node.is_goal = True
            self.enter(node)
