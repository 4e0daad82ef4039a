"""Seeded, varied play, aimed at what the moves' own attempts did not reach.

It knows only the buttons. As in Go-Explore, it keeps a state for each cell of the air that it gets
to, and goes on from those that come nearest. So it finds chains that no move declares.
"""

import heapq
import itertools
import math
import random
import zlib
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.vectors import STILL, Vec2, Vec3, between, portable, unit
from ..core.work import Work
from ..routes.steering import Steering
from ..simulation import registry
from ..simulation.ability import Button
from ..simulation.state import State
from .flights import WIND_UPS, hands_of
from .gaps import walk_back
from .links import Link, NoRoomError, Outcome, link_of
from .moves import OTHER, AirMove
from .nodes import Node
from .rollout import Aim, Attempt, Phase, passed, rule, tops_out, towards
from .screening import Mark
from .siting import site_of
from .surfaces import Patch
from .topology import BLOCK
from .tries import Tries

CLUSTER = 2
"""In patches: the width of what counts as one thing to try for."""

WIDEST, HIGHEST = 1.4, 3.5
"""How many times as far as one flight, and as high, a chain of them is thought to get."""
TALLEST = 40.0
"""In metres. A move that is known only by its buttons may get this high."""
STALENESS = 0.3
"""In flights: how much further off a state counts as, each time that it is gone on from."""
TRIES_A_FIND = 4
"""That a new cell of the air pays for."""
SLANT = 0.7
"""In radians: the spread of a run-up about the line to its aim."""
ODDS = {"sprint": 0.9, "climb": 0.85, "crouch": 0.05}
"""That a button is held. For any other they are even."""


class Effort(NamedTuple):
    tries: int
    """At each thing that is wanted."""
    ticks: float
    """For them all."""
    patience: int
    """It stops when so many tries have not been paid for by getting somewhere new."""


class _Entry(NamedTuple):
    node: Node
    feet: Vec3
    outcome: Outcome | None = None
    tick: int = 0
    """Of a perch of the outcome."""


def explore(tries: Tries, effort: Effort, among: set[Patch] | None = None) -> Work[Node | None]:
    """In rounds, each from the places that the last led to. With `among`, it is for the goal."""
    search, meter, known = tries.search, tries.search.mesh.meter, set[Node]()
    limit = meter.ticks + effort.ticks
    while sites := [node for node in search.sites.values() if node not in known]:
        known.update(sites)
        for _ in _Round(tries, sites, effort, among).play():
            before = meter.ticks
            if (found := (yield from tries.run())) or search.mesh.is_spent:
                return found
            yield f"Exploring: {len(search.nodes):,} places"
            # What follows from a find is not charged to the looking.
            if meter.ticks > (limit := limit + meter.ticks - before):
                return None
    return None


class _Round:
    def __init__(
        self, tries: Tries, sites: list[Node], effort: Effort, among: set[Patch] | None
    ) -> None:
        self._tries, self._search, self._mesh, self._most = (
            tries,
            tries.search,
            tries.search.mesh,
            effort.tries,
        )
        settings, reaches = self._mesh.settings, tries.screen.reaches
        self._hands, self._far = hands_of(settings, OTHER), max(tries.screen.reach.at(0), 1.0)
        self._high = max(
            tries.screen.reach.top - self._hands, settings.step_height, settings.radius
        )
        is_known = [
            move.reach or isinstance(move, AirMove) or move.name == "jump" for move in reaches
        ]
        self._highest = HIGHEST if any(move.origins for move in reaches) else 1.2
        self._highest = self._highest if all(is_known) else max(TALLEST / self._high, HIGHEST)
        self._entries = [_Entry(node, self._search.position_of(node)) for node in sites]
        own = set(sites)
        self._visited = set[Hashable]()
        for node, link in tries.perched:
            self._entries += (
                self._perches(node, link.outcome)
                if self._search.sites.get(node.patch) in own
                else []
            )
        self._targets = list(self._wanted(sites, among))
        self._cells: set[Hashable] = set()
        self._patience = effort.patience
        self._queue: list[tuple[float, int, Patch, _Entry, int]] = []
        self._count = itertools.count()

    def _wanted(self, sites: list[Node], among: set[Patch] | None) -> Iterator[Patch]:
        """One of each cluster."""
        tries, mesh = self._tries, self._mesh
        size, reach = CLUSTER * BLOCK * mesh.surfaces.cell, WIDEST * self._far
        squares = {
            (each.feet[0] // reach, each.feet[1] // reach): each.feet for each in self._entries
        }
        boxes = [(*feet, *feet) for feet in squares.values()]
        patches = [p for box in boxes for p in tries.wanted_near(box, 2 * reach)]
        patches += (
            p
            for box in boxes
            for p in tries.screen.carried_near(box, reach)
            if self._search.is_wanted(p)
        )
        if among is not None:
            patches = [
                *filter(None, map(tries.goal_mark, sites)),
                *(p for p in patches if p in among),
            ]
        clusters: dict[Hashable, Patch] = {}
        for patch in dict.fromkeys(patches):
            x, y, z = patch.floors[0].feet
            clusters.setdefault(
                (x // size, y // size, round(z), patch.body, isinstance(patch, Mark)), patch
            )
        return iter(clusters.values())

    def _scores(self, feet: np.ndarray, aim: Vec3) -> np.ndarray:  # type: ignore[type-arg]
        """How many flights each place is from an aim. It is inf if that is hopeless."""
        dx, dy, dz = (aim - feet).T
        wide = np.sqrt(dx * dx + dy * dy) / np.maximum(
            self._tries.screen.reach.at_each(np.minimum(dz, 0)), 1
        )
        high = np.maximum(dz - self._hands, 0) / self._high
        return np.where(
            (wide < WIDEST) & (high < self._highest),
            wide + high * HIGHEST / max(self._highest, HIGHEST),
            np.inf,
        )

    def _aim(self, target: Patch, seconds: float) -> Vec3:
        return self._mesh.position(target.body, target.floors[0].feet, seconds)

    def play(self) -> Iterator[None]:
        """It pauses after each try."""
        feet, search = np.array([each.feet for each in self._entries]), self._search
        order = np.argsort(feet[:, 0], kind="stable")
        xs, reach = feet[order, 0], WIDEST * self._tries.screen.reach.furthest
        for target in self._targets:
            aim = self._aim(target, self._entries[0].node.time)
            near = order[xs.searchsorted(aim[0] - reach) : xs.searchsorted(aim[0] + reach)]
            scores = self._scores(feet[near], aim)
            self._mesh.meter.ticks += 1
            for number in np.argsort(scores, kind="stable")[: 2 * self._most].tolist():
                self._push(float(scores[number]), target, self._entries[near[number]], 0)
        idle = 0
        while self._queue and idle < self._patience:
            score, _, target, entry, visits = heapq.heappop(self._queue)
            key = "explored", target.key if isinstance(target, Mark) else target
            if search.tries[key] >= self._most or not (
                isinstance(target, Mark) or search.is_wanted(target)
            ):
                continue
            if not (visits or self._sees(entry, target)):
                continue
            search.tries[key] += 1
            seed = zlib.crc32(repr((entry.feet, target.floors[0].feet, search.tries[key])).encode())
            known = len(self._visited) + len(search.nodes)
            if link := self._try(entry, target, random.Random(seed)):
                for perch in self._perches(entry.node, link.outcome, target):
                    self._push(
                        float(
                            self._scores(
                                np.array([perch.feet]), self._aim(target, entry.node.time)
                            )[0]
                        ),
                        target,
                        perch,
                        0,
                    )
            self._push(score + STALENESS, target, entry, visits + 1)
            yield
            idle = max(
                0, idle + 1 - TRIES_A_FIND * (len(self._visited) + len(search.nodes) - known)
            )

    def _push(self, score: float, target: Patch, entry: _Entry, visits: int) -> None:
        if score < WIDEST + HIGHEST:
            heapq.heappush(self._queue, (round(score, 6), next(self._count), target, entry, visits))

    def _sees(self, entry: _Entry, target: Patch) -> bool:
        site, aim = site_of(self._mesh, entry.node, None), self._aim(target, entry.node.time)
        is_seen = any(
            site.sees(entry.feet, aim, rise, isinstance(target, Mark))
            for rise in (self._high, HIGHEST * self._high + self._hands)
        )
        return is_seen and bool(
            isinstance(target, Mark) or self._mesh.has_room(target, self._search.depth)
        )

    def _perches(self, node: Node, outcome: Outcome, target: Patch | None = None) -> list[_Entry]:
        """Those from which something can still be done, in cells that are new for a target."""
        found, size, settings = [], 2 * self._mesh.surfaces.cell, self._mesh.settings
        for tick, state in outcome.perches:
            is_thrown = state.vertical_speed > max(settings.jump_speed, settings.wall_jump_speed)
            if state.on_wall or state.ledge or is_thrown or any(self._can_act(state)):
                cell = (
                    target,
                    *(round(at / size) for at in state.position),
                    state.activity,
                    state.on_wall,
                )
                if target is None or cell not in self._cells:
                    self._cells.add(cell) if target else None
                    self._visited.add(
                        tuple(round(at / size / 2) for at in state.position)
                    ) if target else None
                    # A throw is judged by where it would come down.
                    feet = (
                        outcome.state.position if is_thrown and outcome.support else state.position
                    )
                    found.append(_Entry(node, feet, outcome, tick))
        return found

    def _can_act(self, state: State) -> Iterator[bool]:
        for move in self._mesh.moves.values():
            yield isinstance(move, AirMove) and (
                not move.is_ready or move.is_ready(state, self._mesh.settings)
            )

    def _try(self, entry: _Entry, target: Patch, rng: random.Random) -> Link | None:
        mesh, node, earlier = self._mesh, entry.node, entry.outcome
        seconds = earlier.seconds if earlier else None
        if not earlier and (target.body or mesh.is_live(node.patch)) and mesh.watch.ends:
            latest = min(node.closes, mesh.lap_after(node.time))
            seconds = math.ceil(rng.uniform(node.time, latest) / mesh.watch.step) * mesh.watch.step
        aim = Aim(self._aim(target, (seconds or 0.0) + 1))
        try:
            attempt = self._attempt(entry, aim, seconds, rng)
        except NoRoomError:
            return None
        self._search.tries["played"] += 1
        link = (
            None
            if attempt in self._tries.excluded.attempts
            else link_of(mesh, attempt, seconds, node.time, True, earlier)
        )
        if link and (outcome := link.outcome).support:
            if (
                isinstance(target, Mark)
                or self._search.places.end_of(mesh, outcome)[0] not in self._search.nodes
            ):
                self._tries.add(node, link)
        elif link and link.outcome.death:
            self._tries.add(node, link)
        return link

    def _attempt(
        self, entry: _Entry, aim: Aim, seconds: float | None, rng: random.Random
    ) -> Attempt:
        settings, in_plane = self._mesh.settings, self._mesh.surfaces.capsule.in_plane
        buttons = registry.declared(Button, settings.abilities).values()
        taps = [
            b.name
            for b in buttons
            if b.is_tapped and (b.name != "jump" or "jump" in self._mesh.moves)
        ]
        holds = [
            b.name
            for b in buttons
            if not b.is_tapped and (b.name != "crouch" or "crouch" in self._mesh.moves)
        ]

        def held() -> tuple[str, ...]:
            return tuple(name for name in holds if rng.random() < ODDS.get(name, 0.5))

        direct = (
            unit(between(entry.feet, aim.point)) if entry.feet[:2] != aim.point[:2] else (1.0, 0.0)
        )
        direction = unit(in_plane(*_turned(direct, rng.gauss(0, SLANT) * (rng.random() < 0.8))))
        phases, commands = [], entry.outcome.commands[: entry.tick] if entry.outcome else ()
        if entry.outcome:
            start = entry.outcome.attempt.start
        else:
            site = site_of(self._mesh, entry.node, seconds)
            back = rng.choice((0.0, 0.5, 1.0, 1.5)) * settings.height
            start = site.remembered(
                (direction, back, seconds),
                lambda: (
                    walk_back(site.steering, direction, back),
                    (
                        site.start[0] - back - 1,
                        site.start[1] - back - 1,
                        site.start[0] + back + 1,
                        site.start[1] + back + 1,
                    ),
                ),
            )
            own = [name for name in holds if name not in ODDS]
            wound_up = tuple(rng.sample(own, 1)) if own and rng.random() < 0.3 else ()
            take_off = (
                site.start[0] + direction[0] * (ahead := rng.uniform(-0.5, 1.5) * settings.height),
                site.start[1] + direction[1] * ahead,
                0.0,
            )
            phases += [Phase(STILL, wound_up, seconds=rng.choice(WIND_UPS))] * bool(wound_up)
            phases.append(
                Phase(
                    direction,
                    (*wound_up, *["sprint"] * (rng.random() < 0.9)),
                    passed(take_off, direction),
                    1.5,
                )
            )
        for number in range(rng.randint(1, 3)):
            steer = rng.choice(
                (
                    direction,
                    direction,
                    towards(aim, direct),
                    _by_wall(_turned((1.0, 0.0), rng.uniform(-3.2, 3.2)), direct),
                )
            )
            press = rng.choice(taps) if taps and rng.random() < 0.9 else ""
            until = tops_out() if rng.random() < 0.7 else None
            longest = rng.uniform(0.1, 1.2) if until else rng.uniform(0.1, 0.6)
            is_raw = rng.random() < (0.5 if entry.outcome and not number else 0.1)
            phases.append(
                Phase(
                    steer, held(), until, longest * (1 + 2 * (rng.random() < 0.15)), press, is_raw
                )
            )
        phases.append(
            Phase(
                towards(aim, direct),
                held(),
                press=rng.choice(taps) if taps and rng.random() < 0.6 else "",
            )
        )
        lowest = min(start[2], aim.point[2]) - 2 * settings.height
        return Attempt(
            start,
            tuple(phases),
            None,
            -math.inf if self._search.objective.wants_deaths else lowest,
            commands,
        )


@rule
def _by_wall(steering: Steering, turn: Vec2, otherwise: Vec2) -> Vec2:
    """At an angle to the last wall that it touched."""
    (x, y), (cos, sin) = steering.state.wall_normal, turn
    return (x * cos - y * sin, x * sin + y * cos) if x or y else otherwise


def _turned(direction: Vec2, angle: float) -> Vec2:
    cos, sin = portable(math.cos(angle)), portable(math.sin(angle))
    return direction[0] * cos - direction[1] * sin, direction[0] * sin + direction[1] * cos
