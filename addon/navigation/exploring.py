"""Random play, aimed at what the moves' own attempts did not reach.

As in Go-Explore, it keeps a state for each cell of the air that it gets to, and goes on from those
that come nearest. So it finds chains that no move declares.
"""

import heapq
import itertools
import math
import random
import zlib
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Vec3
from ..core.work import Work
from ..simulation.state import State
from .flights import hands_of
from .links import Link, NoRoomError, Outcome, link_of
from .moves import OTHER, AirMove
from .nodes import Node
from .random_attempts import RandomAttempt
from .rollout import Aim, Attempt, Phase
from .screening import Mark
from .siting import site_of
from .surfaces import Patch
from .topology import BLOCK
from .tries import Tries

CLUSTER = 2
"""In patches: the width of what counts as one thing to try for."""
WIDEST, HIGHEST = 2.2, 3.5
"""How many times as far as one flight, and as high, a chain of them is thought to get."""
WITHOUT_WALLS = 1.4, 1.2
"""The same, for a character that cannot jump from a wall."""
TALLEST = 40.0
"""In metres. A move that is known only by its buttons may get this high."""
STALENESS = 0.3
"""In flights: how much further off a state counts as, each time that it is gone on from."""
TRIES_A_FIND = 4
"""That a new cell of the air pays for."""


class Effort(NamedTuple):
    tries: int
    """At each thing that is wanted."""
    ticks: float
    """For them all."""
    patience: int
    """It stops when so many tries have not been paid for by getting somewhere new."""


class _Entry(NamedTuple):
    """A state to go on from: a node, or a perch of a flight from that."""

    node: Node
    feet: Vec3
    outcome: Outcome | None = None
    tick: int = 0


def explore(tries: Tries, effort: Effort, among: set[Patch] | None = None) -> Work[Node | None]:
    """In rounds, each from the places that the last led to. With `among`, it is for the goal."""
    search, meter, known = tries.search, tries.search.mesh.meter, set[Node]()
    limit = meter.ticks + effort.ticks
    while sites := [node for node in search.sites.values() if node not in known]:
        known.update(sites)
        for _ in _Round(tries, sites, effort).play(among):
            before = meter.ticks
            if (found := (yield from tries.run())) or search.mesh.is_spent:
                return found
            yield f"Exploring: {len(search.nodes):,} places"
            limit += meter.ticks - before  # What follows from a find is not charged to the looking.
            if meter.ticks > limit:
                return None
    return None


class _Round:
    def __init__(self, tries: Tries, sites: list[Node], effort: Effort) -> None:
        self._tries, self._sites, self._effort = tries, sites, effort
        self._search, self._mesh, self._reach = tries.search, tries.search.mesh, tries.screen.reach
        settings, moves = self._mesh.settings, tries.screen.reaches
        self._hands = hands_of(settings, OTHER)
        self._flight_height = max(
            self._reach.top - self._hands, settings.step_height, settings.radius
        )
        self._widest, self._most_flights = (
            (WIDEST, HIGHEST) if tries.screen.by_walls else WITHOUT_WALLS
        )
        if not all(m.reach or isinstance(m, AirMove) or m.name == "jump" for m in moves):
            self._most_flights = max(TALLEST / self._flight_height, HIGHEST)
        self._entries = [_Entry(node, self._search.position_of(node)) for node in sites]
        own = set(sites)
        for node, link in tries.perched:
            if self._search.sites.get(node.patch) in own:
                self._entries += (entry for entry, _ in self._perches(node, link.outcome))
        self._cells, self._visited = set[Hashable](), set[Hashable]()
        """Of the air: fine ones for each target, and coarse ones for them all."""
        self._queue: list[tuple[float, int, Patch, _Entry, int]] = []
        self._count = itertools.count()

    def play(self, among: set[Patch] | None) -> Iterator[None]:
        """It pauses after each try."""
        search, idle = self._search, 0
        self._fill_queue(among)
        while self._queue and idle < self._effort.patience:
            score, _, target, entry, visits = heapq.heappop(self._queue)
            key = "explored", target.key if isinstance(target, Mark) else target
            is_wanted = isinstance(target, Mark) or search.is_wanted(target)
            if not is_wanted or search.counts[key] >= self._effort.tries:
                continue
            if not (visits or self._sees(entry, target)):
                continue
            search.counts[key] += 1
            seed = zlib.crc32(
                repr((entry.feet, target.floors[0].feet, search.counts[key])).encode()
            )
            known = len(self._visited) + len(search.nodes)
            if link := self._try(entry, target, seed):
                self._go_on_from(entry.node, link.outcome, target)
            self._push(score + STALENESS, target, entry, visits + 1)
            yield
            finds = len(self._visited) + len(search.nodes) - known
            idle = max(0, idle + 1 - TRIES_A_FIND * finds)

    def _fill_queue(self, among: set[Patch] | None) -> None:
        feet = np.array([each.feet for each in self._entries])
        order = np.argsort(feet[:, 0], kind="stable")
        xs, reach = feet[order, 0], self._widest * self._reach.furthest
        for target in self._targets(among):
            aim = self._aim(target, self._entries[0].node.time)
            near = order[xs.searchsorted(aim[0] - reach) : xs.searchsorted(aim[0] + reach)]
            scores = self._scores(feet[near], aim)
            self._mesh.meter.ticks += 1
            for number in np.argsort(scores, kind="stable")[: 2 * self._effort.tries].tolist():
                self._push(float(scores[number]), target, self._entries[near[number]], 0)

    def _targets(self, among: set[Patch] | None) -> list[Patch]:
        """One of each cluster."""
        tries, size = self._tries, CLUSTER * BLOCK * self._mesh.surfaces.cell
        reach, patches = self._widest * max(self._reach.at(0), 1.0), list[Patch]()
        squares = {(e.feet[0] // reach, e.feet[1] // reach): e.feet for e in self._entries}
        for feet in squares.values():
            patches += tries.wanted_near((*feet, *feet), 2 * reach)
            patches += filter(
                self._search.is_wanted, tries.screen.carried_near((*feet, *feet), reach)
            )
        if among is not None:
            marks = filter(None, map(tries.goal_mark, self._sites))
            patches = [*marks, *(each for each in patches if each in among)]
        clusters: dict[Hashable, Patch] = {}
        for patch in patches:
            x, y, z = patch.floors[0].feet
            clusters.setdefault(
                (x // size, y // size, round(z), patch.body, isinstance(patch, Mark)), patch
            )
        return list(clusters.values())

    def _scores(self, feet: Floats, aim: Vec3) -> Floats:
        """How many flights each place is from an aim. It is inf if that is hopeless."""
        dx, dy, dz = (aim - feet).T
        wide = np.sqrt(dx * dx + dy * dy) / np.maximum(self._reach.at_each(np.minimum(dz, 0)), 1)
        high = np.maximum(dz - self._hands, 0) / self._flight_height
        scores = wide + high * HIGHEST / max(self._most_flights, HIGHEST)
        return np.where((wide < self._widest) & (high < self._most_flights), scores, np.inf)

    def _aim(self, target: Patch, seconds: float) -> Vec3:
        return self._mesh.position(target.body, target.floors[0].feet, seconds)

    def _push(self, score: float, target: Patch, entry: _Entry, visits: int) -> None:
        if score < self._widest + HIGHEST:
            heapq.heappush(self._queue, (round(score, 6), next(self._count), target, entry, visits))

    def _sees(self, entry: _Entry, target: Patch) -> bool:
        site, aim = site_of(self._mesh, entry.node, None), self._aim(target, entry.node.time)
        rises = self._flight_height, HIGHEST * self._flight_height + self._hands
        is_mark = isinstance(target, Mark)
        is_seen = any(site.sees(entry.feet, aim, rise, is_mark) for rise in rises)
        return is_seen and bool(is_mark or self._mesh.has_room(target, self._search.depth))

    def _go_on_from(self, node: Node, outcome: Outcome, target: Patch) -> None:
        """From the perches that are in new cells for a target."""
        size, aim = 2 * self._mesh.surfaces.cell, self._aim(target, node.time)
        for entry, state in self._perches(node, outcome):
            place = tuple(round(at / size) for at in state.position)
            if (cell := (target, place, state.activity, state.on_wall)) not in self._cells:
                self._cells.add(cell)
                self._visited.add(tuple(index // 2 for index in place))
                self._push(float(self._scores(np.array([entry.feet]), aim)[0]), target, entry, 0)

    def _perches(self, node: Node, outcome: Outcome) -> Iterator[tuple[_Entry, State]]:
        """Those from which something can still be done."""
        settings = self._mesh.settings
        air_moves = [move for move in self._mesh.moves.values() if isinstance(move, AirMove)]
        for tick, state in outcome.perches:
            is_thrown = state.vertical_speed > max(settings.jump_speed, settings.wall_jump_speed)
            can_act = any(not move.is_ready or move.is_ready(state, settings) for move in air_moves)
            if state.on_wall or state.ledge or is_thrown or can_act:
                # A throw is judged by where it would come down.
                feet = outcome.state.position if is_thrown and outcome.support else state.position
                yield _Entry(node, feet, outcome, tick), state

    def _try(self, entry: _Entry, target: Patch, seed: int) -> Link | None:
        mesh, search, node = self._mesh, self._search, entry.node
        seconds = entry.outcome.seconds if entry.outcome else self._moment(node, target, seed)
        try:
            attempt = self._attempt(
                entry, Aim(self._aim(target, (seconds or 0.0) + 1)), seconds, seed
            )
        except NoRoomError:
            return None
        search.counts["played"] += 1
        if attempt in self._tries.excluded.attempts:
            return None
        if link := link_of(mesh, attempt, seconds, node.time, True, entry.outcome):
            end = link.outcome.support and search.places.end_of(mesh, link.outcome)[0]
            if link.outcome.death or (
                end and (isinstance(target, Mark) or end not in search.nodes)
            ):
                self._tries.add(node, link)
        return link

    def _moment(self, node: Node, target: Patch, seed: int) -> float | None:
        """Any at which it is there, if that matters."""
        mesh, step = self._mesh, self._mesh.watch.step
        if not (mesh.watch.ends and (target.body or mesh.is_live(node.patch))):
            return None
        latest = min(node.closes, mesh.lap_after(node.time))
        return math.ceil(random.Random(~seed).uniform(node.time, latest) / step) * step

    def _attempt(self, entry: _Entry, aim: Aim, seconds: float | None, seed: int) -> Attempt:
        parts, earlier = RandomAttempt(self._mesh, entry.feet, aim, seed), entry.outcome
        if earlier:
            start, commands = earlier.attempt.start, earlier.commands[: entry.tick]
            phases = list[Phase]()
        else:
            start, phases = parts.run_up(site_of(self._mesh, entry.node, seconds), seconds)
            commands = ()
        lowest = min(start[2], aim.point[2]) - 2 * self._mesh.settings.height
        if self._search.objective.wants_deaths:
            lowest = -math.inf
        return Attempt(start, (*phases, *parts.flight(bool(earlier))), None, lowest, commands)
