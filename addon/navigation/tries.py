"""Find a search its links: for each gap that screening leaves, ask the plainest move how to try."""

import dataclasses
import functools
import heapq
import math
from collections.abc import Sequence

import numpy as np

from ..collision.roles import SOLID
from ..core.vectors import STILL, Vec3, along
from ..core.work import Work
from . import timing
from .goals import Death, Objective
from .links import Link, is_playable, link_of, meets_a_mover
from .moves import Move, media
from .nav_mesh import NavMesh
from .nodes import LOOKING, PLAINEST_FIRST, Edge, Node, Order
from .rationing import TRIES_A_TARGET, Allowance, Pair, Rations
from .rollout import Attempt, Phase
from .screening import ALL_ROUND, Mark, Screen, Sighting, Targets, roles_to_touch
from .search import Search
from .siting import attempts_at, site_of
from .surfaces import Patch
from .timing import LEAD
from .topology import BLOCK
from .tracks import GOAL

AWAY_FROM_HOME = 2.0
"""As a difficulty: of looking for tries that do not lead straight to where a search may end."""
AMPLE = 0.7
"""As a share of a reach."""
FEW_PATCHES = 20
NEAREST_HOMES = 8
"""So many are tried for first, and the rest along with everything else."""
SMALLEST = 0.25
"""In square cells. A smaller patch is tried for only by the moves that go straight there."""


@dataclasses.dataclass
class Exclusions:
    """What has been learnt from routes that would not play."""

    attempts: set[Attempt] = dataclasses.field(default_factory=set)
    tight_links: bool = False
    """Few links are too tight, so each is timed only once a route has had one."""


class Tries:
    def __init__(self, search: Search, screen: Screen, excluded: Exclusions | None = None) -> None:
        self.search, self.screen, self.excluded = search, screen, excluded or Exclusions()
        self.perched: list[tuple[Node, Link]] = []
        """The links whose flights are worth going on from in other ways."""
        self._mesh, objective = search.mesh, search.objective
        self._wanted: dict[int, list[Patch]] = {}
        self._weeded: dict[int, tuple[Targets, int]] = {}
        self._rations = Rations(search, screen)
        self._checkpoints: list[tuple[Node, Link, Vec3]] = []
        self._roles = roles_to_touch(self._mesh.terms.may_die, objective.wants_deaths)
        self._speed = self._mesh.settings.top_speed or 1.0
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
            homes = (e for e in self.screen.pairs(patch, near) if e[0].floors[0] in search.homes)
            for target, away, rise in heapq.nsmallest(
                NEAREST_HOMES, homes, key=lambda each: each[1]
            ):
                if self._rations.is_nearest(node, target, away, rise):
                    self._queue(Pair(node, target, away, rise), self.screen.direct)
        job = functools.partial(self._look_round, node, is_new)
        search.push(job, node.move.rank, node.cost, search.position_of(node), AWAY_FROM_HOME)

    def _look_round(self, node: Node, is_new: bool) -> None:
        search, screen, patch = self.search, self.screen, node.patch
        wants_deaths, pairs = search.objective.wants_deaths, list[Sighting]()
        if mark := self.goal_mark(node):
            pairs += screen.pair_with(patch, mark)
        if is_new or wants_deaths:
            pairs += screen.things(patch, node.time, self._roles)
            pairs += screen.brinks(patch, node.time, wants_deaths)
            self._wait_out(node)
        if is_new and (patch.brinks or not patch.medium):
            pairs += screen.pairs(patch, self._still_wanted(patch))
        for target, away, rise in pairs:
            is_wanted = target is not patch and self._rations.is_wanted(node, target, away)
            if is_wanted and self._rations.is_nearest(node, target, away, rise):
                self._queue(Pair(node, target, away, rise), screen.direct)
        if patch.onward != ALL_ROUND and not patch.medium:
            for move in screen.by_walls:
                job = functools.partial(self._look_by_walls, node, move, mark, is_new)
                rank, cost = max(node.move.rank, move.rank), node.cost + self._cost(move, 0.0, 1.0)
                search.push(job, rank, cost, search.position_of(node), 1.0)

    def _look_by_walls(self, node: Node, move: Move, mark: Mark | None, is_new: bool) -> None:
        assert move.origins
        mesh, reach = self._mesh, self.screen.reaches[move]
        if not (mark or (is_new and self._may_need_walls(node.patch, move))):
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
            job = functools.partial(self._try, Pair(source, targets[number], away, 0.0), [move])
            cost = source.cost + self._cost(move, away, 1.0)
            self.search.push(job, rank, cost, position, 1 + away / 100)

    def _may_need_walls(self, source: Patch, move: Move) -> bool:
        """They lead up from anywhere, and further than a flight only over a brink."""
        box, reach = self._mesh.box_of(source), self.screen.reach.furthest
        return any(
            (source.brinks or target.box[2] > box[5])
            and self._rations.has_left(self._rations.of_looks_by_walls(target, move))
            and self._mesh.has_room(target, self.search.depth)
            for target in self.wanted_near(box, 2 * reach if source.brinks else reach)
        )

    def _wait_out(self, node: Node) -> None:
        """Where an interval ends, something comes: it may carry the character on, or kill it."""
        mesh = self._mesh
        if node.closes == math.inf:
            return
        is_pushed = any(each.role == SOLID for each in mesh.obstacles_near(node.patch))
        matters = node.patch.body or is_pushed or self.search.objective.wants_deaths
        if matters and self._rations.takes(Allowance(("waits", node.patch), TRIES_A_TARGET)):
            seconds = max(node.time, node.closes - mesh.watch.step)
            start = mesh.position(node.patch.body, node.feet, seconds)
            attempt = Attempt(start, (Phase(seconds=4 * mesh.watch.step),))
            is_allowed = attempt not in self.excluded.attempts
            if is_allowed and (link := link_of(mesh, attempt, seconds, node.time)):
                self.add(node, link)

    def _still_wanted(self, source: Patch) -> Targets:
        """As more is reached, what is not wanted is weeded out now and then."""
        near, held = self.screen.still_near(self._mesh.box_of(source)), len(self.search.held)
        targets, then = self._weeded.get(id(near), (near, FEW_PATCHES))
        if held > 1.1 * then and not self.search.order.hurries_until:
            targets, then = self._weeded[id(near)] = targets.among(self.search.is_wanted), held
        return targets

    def _cost(self, move: Move, away: float, difficulty: float) -> float:
        """A try that has little to spare costs more, so that a route takes a forgiving way."""
        extra = move.cost * self._mesh.settings.radius * (1 + 4 * max(difficulty - 0.6, 0))
        return LEAD + (away + extra) / self._speed

    def _queue(self, pair: Pair, moves: list[Move]) -> None:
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

    def _try(self, pair: Pair, moves: list[Move]) -> None:
        """With the first of some moves."""
        mesh, rations, move = self._mesh, self._rations, moves[0]
        if not rations.is_worth_it(pair, move):
            return
        if not rations.has_left(stops := rations.of_stops(pair, move)):
            self._queue(pair, moves[1:])
            return
        is_timed = bool(mesh.watch.tracks) and timing.is_timed(mesh, pair.node.patch, pair.target)
        tries, has_failed = rations.of_tries(pair, move, is_timed), False
        # A chain by way of walls is given a time only if it turns out to come near a mover.
        is_scheduled = is_timed and not move.origins and rations.has_left(tries)
        for seconds in rations.departures(pair, move) if is_scheduled else [None]:
            if not rations.has_left(tries):
                break
            if (failures := self._play(pair, move, seconds)) is None:
                is_for_good = seconds is None or isinstance(pair.target, Mark)
                rations.spend(tries, 2 if is_for_good else 1)
                if not is_for_good:
                    self._queue(pair, moves)  # It may be wanted later too.
                return
            if failures:
                has_failed = True
                rations.spend(tries)
                if not self._may_be_mistimed(pair, failures, seconds):
                    rations.spend(tries, int(seconds is not None))
                    rations.spend(stops, int(self._fell_well_short(pair, failures)))
                    break
        # A jump that had range to spare and still failed was most likely stopped by something.
        reach = self.screen.reaches[move].at(pair.rise)
        is_ample = move.name == "jump" and pair.away < AMPLE * reach
        if is_ample and (has_failed or not rations.has_left(tries)):
            pair = pair._replace(is_doubtful=True)
        self._queue(pair, moves[1:])

    def _play(self, pair: Pair, move: Move, seconds: float | None) -> list[Link | None] | None:
        """What came of each attempt, or None as soon as one works."""
        source, attempts = attempts_at(self.search, pair.node, pair.target, move, seconds)
        is_mark, failures = isinstance(pair.target, Mark), list[Link | None]()
        for attempt in attempts:
            link = None
            if attempt not in self.excluded.attempts:
                self.search.counts["played"] += 1
                link = link_of(self._mesh, attempt, seconds, source.time, is_mark)
            if link and self._keep(source, pair.target, link):
                return None
            failures.append(link)
        return failures

    def _keep(self, node: Node, target: Patch, link: Link) -> bool:
        """Add it if it is of any use. Whether it got somewhere new, or did what it was for."""
        outcome = link.outcome
        if not isinstance(target, Mark):
            is_new = bool(outcome.support) and self.search.gains_by(node, link, target)
            return bool((is_new or outcome.death) and self.add(node, link)) and is_new
        is_goal, has_ended = target.key[0] == GOAL, outcome.support or outcome.death
        is_done = not is_goal and _is_done(target, link, self._mesh.settings.height)
        if has_ended and self.add(node, link, is_goal) and is_done:
            self._rations.note_done(target)
            return True
        if is_done and target.name and not has_ended:
            self._rations.note_stuck(target)
        return False

    def _may_be_mistimed(self, pair: Pair, links: list[Link | None], seconds: float | None) -> bool:
        if pair.node.patch.body or pair.target.body:
            return True
        met = (not link or meets_a_mover(self._mesh, link.outcome) for link in links)
        return seconds is not None and any(met)

    def _fell_well_short(self, pair: Pair, links: list[Link | None]) -> bool:
        low, high = pair.target.box[:2], pair.target.box[3:5]
        far = max(pair.away / 3, self._mesh.settings.height / 2)
        paths = (link.outcome.path[:, :2] for link in links if link)
        return all(links) and all(
            np.maximum(low - p, p - high).max(axis=1).min() > far for p in paths
        )


def _is_done(mark: Mark, link: Link, height: float) -> bool:
    """Whether the thing has acted on the character, or the fall has been taken."""
    events, path = link.outcome.events, link.outcome.path[:, :3]
    if mark.name:
        return link.outcome.support in media() or any(each.object == mark.name for each in events)
    return bool(events and np.abs(path - mark.box[:3]).max(axis=1).min() < height / 2)
