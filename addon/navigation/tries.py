"""Find a search its links: for each gap that screening leaves, ask the plainest move how to try."""

import dataclasses
import functools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from ..collision.roles import SOLID
from ..core.vectors import ORIGIN, STILL, Vec3, along, between
from ..core.work import Work
from ..routes.steering import Steering
from ..simulation.trace import Start
from . import flights, timing
from .gaps import Gap, Site
from .goals import Death
from .links import Link, NoRoomError, controller_at, is_playable, link_of
from .memo import Rectangle, around
from .moves import OTHER, Move, media
from .rollout import Aim, Attempt, Phase
from .screening import ALL_ROUND, Mark, Pair, Screen, Targets, roles_to_touch
from .search import LOOKING, Node, Search, plainest_first
from .surfaces import Floor, Patch
from .timing import LEAD, departures, nearest_pair
from .topology import BLOCK
from .tracks import GOAL

TRIES_A_TARGET = 3
"""By each move, and in each interval of a target that is near something that moves."""
TIMED_TRIES, TIMED_LOOKS = 6, 40
"""Of a target that has to be timed: how often it is played for, and how often weighed."""
AWAY_FROM_HOME = 2.0
"""As a difficulty: of looking for tries that do not lead straight to where a search may end."""
FEW_PATCHES = 20
SMALLEST = 0.25
"""In square cells. A smaller patch is tried for only by the moves that go straight there."""
LOOKS_A_SIDE = 4
"""A target that is hidden from so many places to one side is not looked for again from there."""
INSET = 2.0
"""In heights: how far a floor is followed on from its near end."""


class Tries:
    def __init__(self, search: Search, screen: Screen, banned: set[Attempt]) -> None:
        self.search, self.screen, self.banned, self._mesh = search, screen, banned, search.mesh
        self.perched: list[tuple[Node, Link]] = []
        """The links whose flights are worth going on from in other ways."""
        self._wanted: dict[int, list[Patch]] = {}
        self._least: dict[Hashable, float] = {}
        self._weeded: dict[int, tuple[Targets, int]] = {}
        self._checkpoints: list[tuple[Node, Link, Vec3]] = []
        self._roles = roles_to_touch(self._mesh.terms.may_die, search.objective.wants_deaths)
        self._moves, self._seen = frozenset(self._mesh.moves), dict[tuple[Patch, Patch], bool]()
        self._peak = screen.reach.top - flights.hands_of(self._mesh.settings, OTHER)
        search.on_site = self.add_site
        for node in (
            search.sites.values()
            if search.objective.target or search.objective.wants_deaths
            else ()
        ):
            self.add_site(node, is_new=False)

    def add_site(self, node: Node, is_new: bool = True) -> None:
        job = functools.partial(
            self._look_homeward if self.search.homes else self._look_round, node, is_new
        )
        # By then the rest of its patch has been walked.
        later = 2 * BLOCK * self._mesh.surfaces.cell / (self._mesh.settings.top_speed or 1)
        self.search.push(
            job, node.move.rank, node.cost + later, self.search.position_of(node), LOOKING
        )

    def run(self, limit: float = math.inf) -> Work[Node | None]:
        """Until the search ends, has nothing left to try, or has spent up to a limit."""
        search, meter = self.search, self._mesh.meter
        while True:
            for node in search.work():
                if node or self._mesh.is_spent or meter.ticks > limit:
                    return node
                yield f"Searching: {len(search.nodes):,} places"
            if not self._checkpoints:
                return None
            yield from self._respawn(*self._checkpoints.pop(0))

    def _respawn(self, node: Node, link: Link, feet: Vec3) -> Work[None]:
        """A checkpoint that can be touched is a way to its ground, for one who can then die."""
        search, floor = self.search, self._mesh.surfaces.floor_at(feet)
        if floor is None or floor in search.nodes:
            return
        time = max(node.time, link.opens) + link.outcome.duration / self._mesh.settings.tick_rate
        end: Node | None = Node(
            link.end or floor, time, node.cost + time - node.time, node.move, node, link=link
        )
        if end and link.end:
            end = yield from Tries(
                search.from_node(end, plainest_first, Death()), self.screen, self.banned
            ).run()
        if end and end.link and end.link.outcome.death:
            back = dataclasses.replace(
                end, floor=floor, closes=math.inf, footing=None, is_goal=False
            )
            search.push(back, back.move.rank, back.cost, feet, LOOKING)

    def goal_mark(self, node: Node) -> Mark | None:
        mesh, objective = self._mesh, self.search.objective
        body = GOAL if GOAL in mesh.bodies else None
        feet = self.search.position_of(node)
        if node.patch.body and objective.target:
            feet = self.screen.nearest_pass(
                node.patch, node.time, objective.target.top_on(mesh.terms.frame)
            )
        if body and objective.target:
            # Where it will be by then is not known, so it is aimed at as if from beside it.
            x, y, z = objective.target.top_on(mesh.terms.frame)
            feet = x, y, z - mesh.settings.height / 2
        aim = objective.aim_from(feet, mesh.settings, mesh.terms.frame)
        if aim and objective.target and not body and self.screen.is_far(feet, aim):
            aim = objective.aim_from(
                along(feet, STILL, 0, -mesh.settings.height), mesh.settings, mesh.terms.frame
            )
        return aim and self.screen.mark(GOAL, aim, body)

    def _look_homeward(self, node: Node, is_new: bool) -> None:
        """All else waits until no try is left that could end the search at once."""
        search, patch = self.search, node.patch
        pairs = self.screen.pairs(patch, self.screen.still_near(self._mesh.box_of(patch)))
        for target, away, rise in pairs if patch.brinks or not patch.medium else ():
            if target.floors[0] in search.homes and self._is_nearest(node, target, away, rise):
                self._queue(node, target, away, rise, self.screen.direct)
        job = functools.partial(self._look_round, node, is_new)
        search.push(job, node.move.rank, node.cost, search.position_of(node), AWAY_FROM_HOME)

    def _look_round(self, node: Node, is_new: bool) -> None:
        search, screen, patch = self.search, self.screen, node.patch
        wants_deaths, pairs = search.objective.wants_deaths, list[Pair]()
        if mark := self.goal_mark(node):
            pairs += screen.pair_with(patch, mark)
        if is_new or wants_deaths:
            pairs += screen.things(patch, node.time, self._roles)
            pairs += screen.brinks(patch, node.time, wants_deaths)
            self._wait_out(node)
        if is_new and not (patch.medium and not patch.brinks):
            pairs += screen.pairs(patch, self._still_wanted(patch))
        for target, away, rise in pairs:
            if (
                target is not patch
                and self._is_wanted(node, target, away)
                and self._is_nearest(node, target, away, rise)
            ):
                self._queue(node, target, away, rise, screen.direct)
        for move in screen.reaches if patch.onward != ALL_ROUND and not patch.medium else ():
            if move.origins:
                job = functools.partial(self._look_by_walls, node, move, mark, is_new)
                cost = node.cost + self._cost(move, 0.0, 1.0)
                search.push(
                    job, max(node.move.rank, move.rank), cost, search.position_of(node), 1.0
                )

    def _is_nearest(self, node: Node, target: Patch, away: float, rise: float) -> bool:
        """Or nearly so, of all the places at its height and to its side of a target."""
        if node.patch.body or target.body or self.search.hurries_until or node.closes < math.inf:
            return True
        (x, y, _), (u, v, _) = node.floor.feet, target.floors[0].feet
        name = target.key if isinstance(target, Mark) else target
        side = name, round(4 * math.atan2(y - v, x - u) / math.pi) % 8, round(rise), node.move.rank
        least = self._least[side] = min(away, self._least.get(side, math.inf))
        return away < least + 2 * self._mesh.surfaces.cell

    def _still_wanted(self, source: Patch) -> Targets:
        """As more is reached, what is not wanted is weeded out now and then."""
        near, held = self.screen.still_near(self._mesh.box_of(source)), len(self.search.held)
        targets, then = self._weeded.get(id(near), (near, FEW_PATCHES))
        if held > 1.1 * then and not self.search.hurries_until:
            targets, then = self._weeded[id(near)] = targets.among(self.search.is_wanted), held
        return targets

    def _is_wanted(self, node: Node, target: Patch, away: float = 0.0) -> bool:
        search = self.search
        if isinstance(target, Mark):
            is_needless = target.leads_to and (
                target.leads_to in search.held or not target.leads_to.floors
            )
            return not (is_needless or search.tries[target.key])
        return search.is_wanted(
            target, node.time + LEAD + away / (self._mesh.settings.top_speed or 1)
        )

    def wanted_near(self, box: Sequence[float], reach: float) -> list[Patch]:
        """Those that stand still, have an edge, and have not been reached."""
        found, smallest = [], SMALLEST * self._mesh.surfaces.cell**2
        for tile in self.screen.tiles_near(box, reach):
            patches = self._wanted.get(id(tile), tile.patches)
            patches = [
                each
                for each in patches
                if each.backed != ALL_ROUND and self.search.is_wanted(each) and each.area > smallest
            ]
            self._wanted[id(tile)] = patches
            found += patches
        return found

    def _look_by_walls(self, node: Node, move: Move, mark: Mark | None, is_new: bool) -> None:
        reach, box = self.screen.reaches[move], self._mesh.box_of(node.patch)
        targets = [
            *(self.wanted_near(box, self.screen.reach.furthest) if is_new else ()),
            *filter(None, [mark]),
        ]
        source = next(
            (nodes[0] for nodes in map(self.search.nodes.get, node.patch.floors) if nodes), node
        )
        assert move.origins
        if targets and (origins := move.origins(self.site_of(source, None))):
            points = np.array(origins)
            if is_new:
                targets = self.wanted_near(
                    [*points.min(axis=0), *points.max(axis=0)], reach.furthest
                )
                targets += filter(None, [mark])
            boxes = np.reshape([self._mesh.box_of(each) for each in targets], (-1, 6))
            for number in np.flatnonzero(self.screen.within(points, reach, boxes)).tolist():
                target, away = targets[number], math.dist(source.feet, boxes[number, :3])
                job = functools.partial(self._try, source, target, away, 0.0, [move])
                cost, position = source.cost + self._cost(move, away, 1.0), tuple(boxes[number, :3])
                self.search.push(
                    job, max(node.move.rank, move.rank), cost, position, 1 + away / 100
                )

    def _cost(self, move: Move, away: float, difficulty: float) -> float:
        """A try that has little to spare costs more, so that a route takes a forgiving way."""
        settings = self._mesh.settings
        extra = move.cost * settings.radius * (1 + 4 * max(difficulty - 0.6, 0))
        return LEAD + (away + extra) / (settings.top_speed or 1)

    def _queue(
        self, node: Node, target: Patch, away: float, rise: float, moves: list[Move]
    ) -> None:
        """For the first of some moves that might get there. It hands on to the rest if it fails."""
        hardest = target.hardest if isinstance(target, Mark) else math.inf
        for number, move in enumerate(moves):
            reach = self.screen.reaches[move].at(rise)
            if (
                away <= reach
                and move.rank <= hardest
                and bool(move.medium) == bool(node.patch.medium)
            ):
                job = functools.partial(self._try, node, target, away, rise, moves[number:])
                difficulty, rank = away / (reach or 1), max(node.move.rank, move.rank)
                position = self._mesh.position(target.body, target.floors[0].feet, node.time)
                self.search.push(
                    job, rank, node.cost + self._cost(move, away, difficulty), position, difficulty
                )
                return

    def _try(self, node: Node, target: Patch, away: float, rise: float, moves: list[Move]) -> None:
        mesh, counts, move = self._mesh, self.search.tries, moves[0]
        if not self._is_wanted(node, target, away):
            return
        is_timed = bool(mesh.watch.tracks) and timing.is_timed(mesh, node.patch, target)
        if not (isinstance(target, Mark) or mesh.has_room(target, self.search.depth)):
            return
        if not (move.origins or node.patch.body or target.body or self._is_in_sight(node, target)):
            return
        if move.origins:
            counts[target, move.name, "looks"] += 1
            if counts[target, move.name, "looks"] > 3 * LOOKS_A_SIDE:
                return
        key: Hashable = target.key if isinstance(target, Mark) else target, move.name
        times: Iterable[float | None] = [None]
        most = TRIES_A_TARGET if isinstance(target, Mark) or not target.floors[0].layer else 1

        if is_timed:
            had = [
                *self.search.stays.get(target, ()),
                (self.search.held.get(target, math.inf), math.inf),
            ]
            key, most = (key, "timed", len({end for _, end in had})), TIMED_TRIES
            counts[key, "looks"] += 1
            stay, reach = (node.time, node.closes), self.screen.reaches[move]
            is_due = counts[key, "looks"] <= TIMED_LOOKS and counts[key] < most
            times = departures(mesh, node.floor, stay, target, reach, had) if is_due else ()
            if move.origins:
                times = [None]
        for seconds in times:
            if counts[key] >= most:
                break
            source, attempts = self._attempts(node, target, move, seconds)
            counts[key] += bool(attempts)
            if any(self._play(source, target, attempt, seconds) for attempt in attempts):
                counts[key] += seconds is None
                if seconds is not None and not isinstance(target, Mark):
                    self._queue(node, target, away, rise, moves)  # It may be wanted later on too.
                return
        self._queue(node, target, away, rise, moves[1:])

    def _is_in_sight(self, node: Node, target: Patch) -> bool:
        """By any flight, between the nearest points of two boxes. It spares most of the rest."""
        counts, surfaces = self.search.tries, self._mesh.surfaces
        if (is_seen := self._seen.get((node.patch, target))) is not None:
            return is_seen
        (x, y, z), (u, v, w) = node.patch.floors[0].feet, target.floors[0].feet
        side = (
            target,
            round(2 * math.atan2(y - v, x - u) / math.pi),
            round((z - w) / self._mesh.settings.height),
        )
        is_seen = False
        if counts[side] < LOOKS_A_SIDE:
            start = min(
                node.patch.floors,
                key=lambda floor: abs(math.dist(floor.feet[:2], (u, v)) - 2 * surfaces.cell),
            ).feet
            end = min(
                target.floors,
                key=lambda floor: abs(math.dist(floor.feet[:2], start[:2]) - 2 * surfaces.cell),
            )
            site = self.site_of(node, None)
            is_seen = site.sees(start, end.feet, self._peak) or site.sees(
                (x, y, z), (u, v, w), self._peak
            )
            counts[side] += not is_seen
        self._seen[node.patch, target] = is_seen
        return is_seen

    def _play(self, node: Node, target: Patch, attempt: Attempt, seconds: float | None) -> bool:
        """Whether it got somewhere new, or touched what it was for."""
        is_mark, search = isinstance(target, Mark), self.search
        if attempt in self.banned:
            return False
        search.tries["played"] += 1
        link = link_of(self._mesh, attempt, seconds, node.time, is_mark)
        if link is None or not (link.outcome.support or link.outcome.death):
            return False
        if isinstance(target, Mark):
            link = self.add(node, link, target.key[0] == GOAL)
            if (
                link
                and target.key[0] != GOAL
                and _is_done(target, link, self._mesh.settings.height)
            ):
                search.tries[target.key] = 1
                return True
            return False
        end = link.outcome.support and search.end_of(link.outcome)[0]
        is_new = bool(end and end.patch and (end.patch is target or end not in search.nodes))
        return bool((is_new or link.outcome.death) and self.add(node, link)) and is_new

    def add(self, node: Node, link: Link, is_for_goal: bool = False) -> Link | None:
        """A press that is for passing the goal is timed with the whole route."""
        outcome = link.outcome
        if outcome.support and not is_for_goal and not is_playable(self._mesh, outcome):
            self.search.tries["too tight"] += 1
            return None
        link = self.search.add(node, link)
        if any(event.type in ("launch", "ladder") for event in outcome.events) and outcome.perches:
            self.perched.append((node, link))
        if self._mesh.terms.may_die and (feet := outcome.checkpoint):
            self._checkpoints.append((node, link, feet))
        return link

    def _wait_out(self, node: Node) -> None:
        """Where an interval ends, something comes: it may carry the character on, or kill it."""
        mesh = self._mesh
        if node.closes == math.inf or self.search.tries[node.patch, "waits"] >= TRIES_A_TARGET:
            return
        solids = node.patch.body or any(
            each.role == SOLID for each in mesh.obstacles_near(node.patch)
        )
        if solids or self.search.objective.wants_deaths:
            self.search.tries[node.patch, "waits"] += 1
            seconds = max(node.time, node.closes - mesh.watch.step)
            start = mesh.position(node.patch.body, node.feet, seconds)
            attempt = Attempt(start, (Phase(seconds=4 * mesh.watch.step),))
            if attempt not in self.banned and (link := link_of(mesh, attempt, seconds, node.time)):
                self.add(node, link)

    def site_of(self, node: Node, seconds: float | None) -> Site:
        mesh, patch = self._mesh, node.patch
        start = mesh.position(patch.body, node.feet, node.time if seconds is None else seconds)
        when = node.time if patch.body and seconds is None else seconds

        def new_steering() -> Steering:
            return Steering(controller_at(mesh, Start(start), when), mesh.meter)

        is_carried = (
            bool(patch.body) and mesh.position(patch.body, node.feet, (when or 0) + LEAD) != start
        )
        return Site(
            start,
            mesh.surfaces,
            self._moves,
            new_steering,
            bool(patch.medium),
            seconds is not None,
            is_carried,
        )

    def _attempts(
        self, node: Node, target: Patch, move: Move, seconds: float | None
    ) -> tuple[Node, list[Attempt]]:
        """With the node that they set out from."""
        mesh, now = self._mesh, node.time if seconds is None else seconds
        is_mark, then = isinstance(target, Mark), now + LEAD
        sources = [node] if move.origins else list(self._standing(node, seconds)) or [node]
        floors = target.floors if is_mark else mesh.has_room(target, self.search.depth)

        if not is_mark and mesh.is_live(target):
            floors = [
                each
                for each in floors
                if any(a <= then <= b or seconds is None for a, b in mesh.intervals(each))
            ]
        if not floors:
            return node, []
        starts = [mesh.position(node.patch.body, each.feet, then) for each in sources]
        ends = [mesh.position(target.body, each.feet, then) for each in floors]
        first, last = nearest_pair(starts, ends, mesh.settings.radius, not is_mark)
        site, floor = self.site_of(sources[first], seconds), floors[last]

        def make() -> tuple[list[Attempt], Rectangle]:
            reach = (
                mesh.settings.height * INSET + 6 * mesh.settings.radius + mesh.settings.top_speed
            )
            try:
                gap = self._gap(site, starts[first], floor, now, is_mark)
                found = list(
                    move.attempts(gap)
                    if move.attempts
                    else flights.attempts(gap, move, flights.hands_of(mesh.settings, move))
                )
            except NoRoomError:
                found = []
            return found, around(
                [site.start, ends[last], *(each.start for each in found)],
                reach if move.origins else INSET * mesh.settings.height,
            )

        key = site.start, ends[last], move.name, seconds, is_mark, self._moves
        return sources[first], mesh.surfaces.memo.get(key, mesh.meter, make)

    def _standing(self, node: Node, seconds: float | None) -> Iterator[Node]:
        """A node for each floor of its patch that it can be on at a time, or while it is there."""
        for floor in node.patch.floors:
            for each in reversed(self.search.nodes.get(floor, ())):
                if (
                    each.closes >= node.time
                    if seconds is None
                    else each.time <= seconds <= each.closes
                ):
                    yield each
                    break

    def _gap(self, site: Site, later: Vec3, floor: Floor, now: float, is_mark: bool) -> Gap:
        """`later` is where the site will be by the time that the character gets across."""
        assert floor.patch
        mesh, body, then = self._mesh, floor.patch.body, now + LEAD
        end, next_end = (mesh.position(body, floor.feet, then + by) for by in (0, mesh.watch.step))
        x, y, z = (each / mesh.watch.step for each in between(end, next_end))
        is_moving = math.hypot(x, y, z) > 1e-3
        aim = Aim(end, (x, y, z), mesh.watch.frame_of(then)) if is_moving else Aim(end, ORIGIN)
        x, y, z = (at + offset for at, offset in zip(site.start, between(later, end), strict=True))
        gap, surfaces = Gap(site, (x, y, z), aim, 0.0, is_mark), mesh.surfaces
        if body:
            gap.depth = (
                0.0 if is_mark else min(2 * math.dist(floor.feet, floor.patch.floors[0].feet), 2.0)
            )
        while not (is_mark or body) and gap.depth < INSET * mesh.settings.height:
            ahead = surfaces.floor_at(along(end, gap.direction, gap.depth + surfaces.cell))
            if ahead is None or ahead.layer > 1:
                break
            gap.depth += surfaces.cell
        return gap


def _is_done(mark: Mark, link: Link, height: float) -> bool:
    """Whether the thing has acted on the character, or the fall has been taken."""
    events, path = link.outcome.events, link.outcome.path[:, :3]
    if mark.name:
        return link.outcome.support in media() or any(each.object == mark.name for each in events)
    return bool(events and np.abs(path - mark.box[:3]).max(axis=1).min() < height / 2)
