"""Find a search its links: for each gap that screening leaves, ask the plainest move how to try."""

import dataclasses
import functools
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..collision.roles import SOLID
from ..core.vectors import STILL, Vec3, along
from ..core.work import Work
from . import flights, timing
from .goals import Death, Objective
from .links import Link, is_playable, link_of, meets_a_mover
from .moves import OTHER, Move, media
from .nav_mesh import NavMesh
from .nodes import LOOKING, PLAINEST_FIRST, Edge, Node, Order
from .rollout import Attempt, Phase
from .screening import ALL_ROUND, Mark, Pair, Screen, Targets, roles_to_touch
from .search import Search
from .siting import attempts_at, site_of
from .surfaces import Patch
from .timing import LEAD
from .topology import BLOCK
from .tracks import GOAL

TRIES_A_TARGET, TRIES_AGAIN = 3, 2
"""By each move, and by all of them for a target that has been reached at another time."""
TIMED_TRIES, TIMED_LOOKS = 6, 40
"""Of a target that has to be timed: how often it is played for, and how often weighed."""
AWAY_FROM_HOME = 2.0
"""As a difficulty: of looking for tries that do not lead straight to where a search may end."""
AMPLE = 0.7
"""As a share of a reach."""
STOPS_A_BEARING = 1
"""So many tries of a move from a patch may be stopped well short, before no more go that way."""
FEW_PATCHES = 20
SMALLEST = 0.25
"""In square cells. A smaller patch is tried for only by the moves that go straight there."""
LOOKS_A_SIDE = 4
"""A target that is hidden from so many places to one side is not looked for again from there."""


@dataclasses.dataclass
class Exclusions:
    """What has been learnt from routes that would not play."""

    attempts: set[Attempt] = dataclasses.field(default_factory=set)
    tight_links: bool = False
    """Few links are too tight, so each is timed only once a route has had one."""


class _Pair(NamedTuple):
    node: Node
    target: Patch
    away: float
    rise: float
    is_doubtful: bool = False
    """A plain jump should have done, and did not."""


class Tries:
    def __init__(self, search: Search, screen: Screen, excluded: Exclusions | None = None) -> None:
        self.search, self.screen, self.excluded = search, screen, excluded or Exclusions()
        self.perched: list[tuple[Node, Link]] = []
        """The links whose flights are worth going on from in other ways."""
        self._mesh, objective = search.mesh, search.objective
        self._wanted: dict[int, list[Patch]] = {}
        self._least: dict[Hashable, float] = {}
        self._weeded: dict[int, tuple[Targets, int]] = {}
        self._seen: dict[tuple[Patch, Patch], bool] = {}
        self._checkpoints: list[tuple[Node, Link, Vec3]] = []
        self._roles = roles_to_touch(self._mesh.terms.may_die, objective.wants_deaths)
        self._speed = self._mesh.settings.top_speed or 1.0
        self._peak = screen.reach.top - flights.hands_of(self._mesh.settings, OTHER)
        search.on_site = self._add_site
        if objective.target or objective.wants_deaths:
            for node in search.sites.values():
                self._add_site(node, is_new=False)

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

    def fork(
        self, mesh: NavMesh, order: Order, objective: Objective, excluded: Exclusions | None = None
    ) -> "Tries":
        """Go on from those of a search that has ended, and leave that as it is."""
        screen = self.screen if mesh is self._mesh else Screen(mesh)
        other = Tries(self.search.fork(mesh, order, objective), screen, excluded)
        other.perched = self.perched.copy()
        return other

    def add(self, node: Node, link: Link, is_for_goal: bool = False) -> Link | None:
        """A press that is for passing the goal is timed with the whole route."""
        outcome = link.outcome
        is_timed_now = self.excluded.tight_links and outcome.support and not is_for_goal
        if is_timed_now and not is_playable(self._mesh, outcome):
            return None
        link = self.search.add(node, link)
        if outcome.perches and any(each.type in ("launch", "ladder") for each in outcome.events):
            self.perched.append((node, link))
        is_dying = isinstance(self.search.objective, Death)
        if self._mesh.terms.may_die and not is_dying and (feet := outcome.checkpoint):
            self._checkpoints.append((node, link, feet))
        return link

    def goal_mark(self, node: Node) -> Mark | None:
        mesh, objective = self._mesh, self.search.objective
        settings, frame, target = mesh.settings, mesh.terms.frame, objective.target
        body, feet = GOAL if GOAL in mesh.bodies else None, self.search.position_of(node)
        if target and body:
            # Where it will be by then is not known, so it is aimed at as if from beside it.
            feet = along(target.top_on(frame), STILL, 0, -settings.height / 2)
        elif target and node.patch.body:
            feet = self.screen.nearest_pass(node.patch, node.time, target.top_on(frame))
        aim = objective.aim_from(feet, settings, frame)
        if aim and target and not body and self.screen.is_far(feet, aim):
            aim = objective.aim_from(along(feet, STILL, 0, -settings.height), settings, frame)
        return aim and self.screen.mark(GOAL, aim, body)

    def wanted_near(self, box: Sequence[float], reach: float) -> list[Patch]:
        """The patches that stand still, have an edge, and have not been reached."""
        found, smallest = [], SMALLEST * self._mesh.surfaces.cell**2
        for tile in self.screen.tiles_near(box, reach):
            if (patches := self._wanted.get(id(tile))) is None:
                patches = [p for p in tile.patches if p.backed != ALL_ROUND and p.area > smallest]
            self._wanted[id(tile)] = patches = [*filter(self.search.is_wanted, patches)]
            found += patches
        return found

    def _respawn(self, node: Node, link: Link, feet: Vec3) -> Work[None]:
        """A checkpoint that can be touched is a way to its ground, for one who can then die."""
        search, mesh = self.search, self._mesh
        floor = mesh.surfaces.floor_at(feet) or search.places.unmapped(mesh, feet, None)
        if floor in search.nodes:
            return
        time = max(node.time, link.opens) + link.outcome.duration / self._mesh.settings.tick_rate
        cost = node.cost + time - node.time
        touched = Node(link.end or floor, time, cost, node.move, node, edge=Edge(link))
        end: Node | None = touched
        if link.end:
            (dying := search.anew(PLAINEST_FIRST, Death())).enter(touched)
            end = yield from Tries(dying, self.screen, self.excluded).run()
        if end and end.link and end.link.outcome.death:
            back = dataclasses.replace(end, floor=floor, closes=math.inf, edge=Edge(end.link))
            back.is_goal = False
            search.enter(back)

    def _add_site(self, node: Node, is_new: bool = True) -> None:
        """One that is not new has been looked round from, but not for this search's goal."""
        look = self._look_homeward if self.search.homes else self._look_round
        # By then the rest of its patch has been walked.
        cost = node.cost + 2 * BLOCK * self._mesh.surfaces.cell / self._speed
        job, position = functools.partial(look, node, is_new), self.search.position_of(node)
        self.search.push(job, node.move.rank, cost, position, LOOKING)

    def _look_homeward(self, node: Node, is_new: bool) -> None:
        """All else waits until no try is left that could end the search at once."""
        search, patch = self.search, node.patch
        if patch.brinks or not patch.medium:
            near = self.screen.still_near(self._mesh.box_of(patch))
            for target, away, rise in self.screen.pairs(patch, near):
                if target.floors[0] in search.homes and self._is_nearest(node, target, away, rise):
                    self._queue(_Pair(node, target, away, rise), self.screen.direct)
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
        if is_new and (patch.brinks or not patch.medium):
            pairs += screen.pairs(patch, self._still_wanted(patch))
        for target, away, rise in pairs:
            is_wanted = target is not patch and self._is_wanted(node, target, away)
            if is_wanted and self._is_nearest(node, target, away, rise):
                self._queue(_Pair(node, target, away, rise), screen.direct)
        if patch.onward != ALL_ROUND and not patch.medium:
            for move in screen.by_walls:
                job = functools.partial(self._look_by_walls, node, move, mark, is_new)
                rank, cost = max(node.move.rank, move.rank), node.cost + self._cost(move, 0.0, 1.0)
                search.push(job, rank, cost, search.position_of(node), 1.0)

    def _look_by_walls(self, node: Node, move: Move, mark: Mark | None, is_new: bool) -> None:
        assert move.origins
        mesh, reach = self._mesh, self.screen.reaches[move]
        is_any_wanted = is_new and self.wanted_near(mesh.box_of(node.patch), 2 * self.screen.far)
        if not (mark or is_any_wanted):
            return
        source = next(filter(None, map(self.search.nodes.get, node.patch.floors)), [node])[0]
        if not len(origins := np.array(move.origins(site_of(mesh, source, None)))):
            return
        box = [*origins.min(axis=0), *origins.max(axis=0)]
        targets = self.wanted_near(box, reach.furthest) if is_new else []
        targets += [mark] if mark else []
        boxes = np.reshape([mesh.box_of(each) for each in targets], (-1, 6))
        for number in np.flatnonzero(self.screen.within(origins, reach, boxes)).tolist():
            position = tuple(boxes[number, :3].tolist())
            away, rank = math.dist(source.feet, position), max(node.move.rank, move.rank)
            job = functools.partial(self._try, _Pair(source, targets[number], away, 0.0), [move])
            cost = source.cost + self._cost(move, away, 1.0)
            self.search.push(job, rank, cost, position, 1 + away / 100)

    def _wait_out(self, node: Node) -> None:
        """Where an interval ends, something comes: it may carry the character on, or kill it."""
        mesh, counts = self._mesh, self.search.tries
        if node.closes == math.inf or counts[node.patch, "waits"] >= TRIES_A_TARGET:
            return
        is_pushed = any(each.role == SOLID for each in mesh.obstacles_near(node.patch))
        if node.patch.body or is_pushed or self.search.objective.wants_deaths:
            counts[node.patch, "waits"] += 1
            seconds = max(node.time, node.closes - mesh.watch.step)
            start = mesh.position(node.patch.body, node.feet, seconds)
            attempt = Attempt(start, (Phase(seconds=4 * mesh.watch.step),))
            if attempt not in self.excluded.attempts and (
                link := link_of(mesh, attempt, seconds, node.time)
            ):
                self.add(node, link)

    def _still_wanted(self, source: Patch) -> Targets:
        """As more is reached, what is not wanted is weeded out now and then."""
        near, held = self.screen.still_near(self._mesh.box_of(source)), len(self.search.held)
        targets, then = self._weeded.get(id(near), (near, FEW_PATCHES))
        if held > 1.1 * then and not self.search.order.hurries_until:
            targets, then = self._weeded[id(near)] = targets.among(self.search.is_wanted), held
        return targets

    def _is_wanted(self, node: Node, target: Patch, away: float) -> bool:
        search = self.search
        if not isinstance(target, Mark):
            # A shortcut is not worth trying for a rim, which has the next floor beside it.
            if target.floors[0].layer and not target.body and target in search.times_to_beat:
                return False
            return search.is_wanted(target, node.time + LEAD + away / self._speed)
        beyond = target.leads_to
        is_needless = beyond and (beyond in search.held or not beyond.floors)
        is_a_dead_end = search.tries[target.key[0], "stuck"] >= TIMED_TRIES
        return not (is_needless or is_a_dead_end or search.tries[target.key])

    def _is_nearest(self, node: Node, target: Patch, away: float, rise: float) -> bool:
        """Or nearly so, of all the places at its height and to its side of a target."""
        if node.patch.body or target.body or node.closes < math.inf:
            return True
        (x, y, _), (u, v, _) = node.floor.feet, target.floors[0].feet
        direction = round(4 * math.atan2(y - v, x - u) / math.pi) % 8
        # A place that is got to much later may find a door open, or shut.
        era = int(min(node.time, self.search.order.hurries_until) / 2)
        side = _name_of(target), direction, round(rise), node.move.rank, era
        least = self._least[side] = min(away, self._least.get(side, math.inf))
        return away < least + 2 * self._mesh.surfaces.cell

    def _is_in_sight(self, node: Node, target: Patch) -> bool:
        """By any flight, between the near ends of two patches or between their middles."""
        if (is_seen := self._seen.get((node.patch, target))) is not None:
            return is_seen
        mesh, counts = self._mesh, self.search.tries
        (x, y, z), (u, v, w) = middles = node.patch.floors[0].feet, target.floors[0].feet
        direction = round(2 * math.atan2(y - v, x - u) / math.pi)
        side = target, direction, round((z - w) / mesh.surfaces.layer)
        if counts[side] >= LOOKS_A_SIDE:
            return False
        start = _near_end(node.patch, middles[1], mesh.surfaces.cell)
        near_ends = start, _near_end(target, start, mesh.surfaces.cell)
        site, is_mark = site_of(mesh, node, None), isinstance(target, Mark)
        is_seen = any(site.sees(*ends, self._peak, is_mark) for ends in {near_ends: 0, middles: 0})
        counts[side] += not is_seen
        self._seen[node.patch, target] = is_seen
        return is_seen

    def _cost(self, move: Move, away: float, difficulty: float) -> float:
        """A try that has little to spare costs more, so that a route takes a forgiving way."""
        extra = move.cost * self._mesh.settings.radius * (1 + 4 * max(difficulty - 0.6, 0))
        return LEAD + (away + extra) / self._speed

    def _queue(self, pair: _Pair, moves: list[Move]) -> None:
        """For the first of some moves that might get there. It hands on to the rest if it fails."""
        node, target, away, rise, _ = pair
        hardest = target.hardest if isinstance(target, Mark) else math.inf
        for number, move in enumerate(moves):
            reach = self.screen.reaches[move].at(rise)
            suits = move.rank <= hardest and bool(move.medium) == bool(node.patch.medium)
            if away <= reach and suits:
                job = functools.partial(self._try, pair, moves[number:])
                difficulty, rank = away / (reach or 1), max(node.move.rank, move.rank)
                position = self._mesh.position(target.body, target.floors[0].feet, node.time)
                cost = node.cost + self._cost(move, away, difficulty)
                self.search.push(job, rank, cost, position, difficulty)
                return

    def _try(self, pair: _Pair, moves: list[Move]) -> None:
        (node, target, away, _, _), counts, move = pair, self.search.tries, moves[0]
        if not self._is_worth_it(node, target, away, move):
            return
        if counts[bearing := self._bearing(pair, move)] >= STOPS_A_BEARING:
            self._queue(pair, moves[1:])
            return
        is_timed = bool(self._mesh.watch.tracks) and timing.is_timed(self._mesh, node.patch, target)
        key, most = self._allowance(pair, move, is_timed)
        is_mark, has_failed = isinstance(target, Mark), False
        times = self._times(node, target, move) if is_timed and counts[key] < most else [None]
        for seconds in times:
            if counts[key] >= most:
                break
            source, attempts = attempts_at(self.search, node, target, move, seconds)
            may_be_mistimed, shortfall = (
                bool(node.patch.body or target.body or not attempts),
                math.inf,
            )
            for attempt in attempts:
                link = self._play(source, target, attempt, seconds)
                if link and self._keep(source, target, link):
                    counts[key] += 2 if seconds is None or is_mark else 1
                    if seconds is not None and not is_mark:
                        self._queue(pair, moves)  # It may be wanted later too.
                    return
                shortfall = min(shortfall, _shortfall(link, target))
                if seconds is not None and not may_be_mistimed:
                    may_be_mistimed = not link or meets_a_mover(self._mesh, link.outcome)
            counts[key], has_failed = counts[key] + bool(attempts), has_failed or bool(attempts)
            if not may_be_mistimed:
                counts[key] += seconds is not None
                counts[bearing] += shortfall > max(away / 3, self._mesh.settings.height / 2)
                break
        # A jump that had range to spare and still failed was most likely stopped by something.
        is_ample = move.name == "jump" and away < AMPLE * self.screen.reaches[move].at(pair.rise)
        is_doubtful = is_ample and (has_failed or counts[key] >= most)
        self._queue(pair._replace(is_doubtful=True) if is_doubtful else pair, moves[1:])

    def _bearing(self, pair: _Pair, move: Move) -> Hashable:
        (x, y, z), (u, v, w) = pair.node.floor.feet, pair.target.floors[0].feet
        direction = round(8 * math.atan2(v - y, u - x) / math.pi) % 16
        return pair.node.patch, move.name, direction, round((w - z) / self._mesh.settings.height)

    def _allowance(self, pair: _Pair, move: Move, is_timed: bool) -> tuple[Hashable, int]:
        """What a try is counted under, and how many of those there may be."""
        search, target = self.search, pair.target
        hurry = search.order.hurries_until
        if target in search.held or target in search.stays or target in search.times_to_beat:
            # It is wanted only for another time, so all the moves share what is left.
            return (target, hurry, len(search.stays.get(target, ()))), TRIES_AGAIN
        is_rim = not isinstance(target, Mark) and target.floors[0].layer
        most = TIMED_TRIES if is_timed else 1 if is_rim else TRIES_A_TARGET
        key = _name_of(target), move.name, is_timed and (hurry,), pair.is_doubtful
        return key, 1 if pair.is_doubtful else most

    def _times(self, node: Node, target: Patch, move: Move) -> Iterable[float | None]:
        """For setting out. A chain by way of walls is timed only if it comes near a mover."""
        if move.origins:
            return [None]
        counts, had = self.search.tries, self.search.times_on(target)
        counts[key := (_name_of(target), move.name, len(had), self.search.order.hurries_until)] += 1
        if counts[key] > TIMED_LOOKS:
            return []
        stay, reach = (node.time, node.closes), self.screen.reaches[move]
        return timing.departures(
            self._mesh, node.floor, stay, target, reach, had, self.search.order.hurries_until
        )

    def _is_worth_it(self, node: Node, target: Patch, away: float, move: Move) -> bool:
        """The cheapest checks come first."""
        counts, depth = self.search.tries, self.search.depth
        if not self._is_wanted(node, target, away):
            return False
        if not (isinstance(target, Mark) or self._mesh.has_room(target, depth)):
            return False
        if move.origins:
            counts[target, move.name, "looks"] += 1
            return counts[target, move.name, "looks"] <= 3 * LOOKS_A_SIDE
        return bool(node.patch.body or target.body) or self._is_in_sight(node, target)

    def _play(
        self, node: Node, target: Patch, attempt: Attempt, seconds: float | None
    ) -> Link | None:
        if attempt in self.excluded.attempts:
            return None
        self.search.tries["played"] += 1
        return link_of(self._mesh, attempt, seconds, node.time, isinstance(target, Mark))

    def _keep(self, node: Node, target: Patch, link: Link) -> bool:
        """Add it if it is of any use. Whether it got somewhere new, or did what it was for."""
        search, outcome = self.search, link.outcome
        if not (outcome.support or outcome.death):
            if isinstance(target, Mark) and target.name:
                # It took hold of the thing and got stuck, as on a ladder with no way off.
                search.tries[target.key[0], "stuck"] += _is_done(target, link, 0.0)
            return False
        if isinstance(target, Mark):
            is_goal = target.key[0] == GOAL
            is_added = self.add(node, link, is_goal) and not is_goal
            if is_done := bool(is_added) and _is_done(target, link, self._mesh.settings.height):
                search.tries[target.key] = 1
            return is_done
        is_new = bool(outcome.support) and search.gains_by(node, link, target)
        return bool((is_new or outcome.death) and self.add(node, link)) and is_new


def _name_of(target: Patch) -> Hashable:
    return target.key if isinstance(target, Mark) else target


def _shortfall(link: Link | None, target: Patch) -> float:
    """How near a try came to a target's box, in plan. Zero if that is not known."""
    if link is None:
        return 0.0
    path = link.outcome.path[:, :2]
    return float(np.maximum(target.box[:2] - path, path - target.box[3:5]).max(axis=1).min())


def _near_end(patch: Patch, point: Vec3, cell: float) -> Vec3:
    """The floor that is nearest to a point in plan, but not right over or under it."""
    return min(patch.floors, key=lambda f: abs(math.dist(f.feet[:2], point[:2]) - 2 * cell)).feet


def _is_done(mark: Mark, link: Link, height: float) -> bool:
    """Whether the thing has acted on the character, or the fall has been taken."""
    events, path = link.outcome.events, link.outcome.path[:, :3]
    if mark.name:
        return link.outcome.support in media() or any(each.object == mark.name for each in events)
    return bool(events and np.abs(path - mark.box[:3]).max(axis=1).min() < height / 2)
