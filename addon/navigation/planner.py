"""What is worth trying where a walk ends at a wall or an edge. Each move is asked for its own."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..collision.results import capsule_box
from ..collision.triggers import Trigger
from ..core.vectors import Vec2, Vec3, between
from ..kinematics import ballistics
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing, walk
from ..routes.steering import Steering
from ..simulation.settings import Settings
from .links import OffMeshLink
from .memo import Rectangle, Value, around
from .moves import Move, Moves, moves_in
from .surfaces import Column, Floor, Patch, Surfaces

TRIES_A_TARGET = 3
SPARE_TRIES = 300
"""Of random play, for a whole level, beyond those that every patch gets."""
TARGET_SIZE = 3
"""In cells. Floors that are this near each other are one target."""

Played = Iterator[tuple[OffMeshLink, Steering]]
"""Each link that ended on the ground, with the steering of who stands there."""


class Boundary(NamedTuple):
    footing: Footing
    crouched: bool
    way: Vec2
    wall: Vec2 | None
    """The normal of what stopped the walk. None at an edge."""

    @property
    def key(self) -> Hashable:
        return self.footing.position, self.crouched, self.way, self.wall

    @property
    def inward(self) -> Vec2:
        """Square on to the wall, or on over the edge."""
        return (-self.wall[0], -self.wall[1]) if self.wall else self.way


class Landing(NamedTuple):
    link: OffMeshLink
    footing: Footing
    crouched: bool
    events: frozenset[str]


@dataclass(slots=True)
class LinkCandidate:
    boundary: Boundary
    moves: tuple[str, ...]
    """Those that it is expected to take."""
    towards: Vec3
    tries: Iterable[tuple[Hashable, Callable[[], Played]]]
    """Made in turn until one gets somewhere that is wanted. What each gives is remembered, so it
    must depend only on the level, the rest of the candidate, and the name that comes with it."""
    difficulty: float = 0.0
    is_aimed: bool = True
    """It is meant to end at `towards`, and is needless once that place has been reached."""


class Expanse(NamedTuple):
    """Somewhere with no floor where a character can stay for good, such as a pool."""

    identity: Hashable
    places: Callable[[], list[Vec3]]
    """One for each column."""
    ways_out: Iterable[LinkCandidate]


class Planner:
    """For one question: which places are wanted."""

    def __init__(
        self,
        surfaces: Surfaces,
        settings: Settings,
        moves: Moves,
        depth: int,
        steering_at: Callable[[Footing, bool], Steering],
        wants: Callable[[Floor], bool],
    ) -> None:
        self.surfaces, self.settings = surfaces, settings
        self.steering_at, self.wants, self._depth = steering_at, wants, depth
        self._wanted: dict[Column, list[Patch]] = {}
        self.moves: dict[str, Move] = {
            m.name: m for m in moves_in(settings, surfaces.world.roles) if m.name in moves
        }
        self._offered: Counter[Hashable] = Counter()
        self.notes: dict[Hashable, Any] = {}
        """For a move to keep what it has worked out for this question."""
        self.left_out = surfaces.hazards.unseen()
        """What it has not looked at, in words. A move adds where it stopped at its own limit."""
        self.capsule = Capsule.of(settings, surfaces.level, settings.height)
        self.speed = settings.top_speed
        self.slack = 2 * settings.radius + 2 * surfaces.cell + self.speed * settings.coyote_time
        """What the round foot, a last step on the very edge and a late jump add to a range."""
        self.rise = min(ballistics.jump_height(settings), 100.0) if "jump" in moves else 0.0
        self.lip = settings.radius * (1 - self.capsule.ground_z)
        """How far over the feet an edge can be, and still be landed on."""
        self.hands = max(self.lip, settings.hand_reach) if settings.climb else self.lip
        """The same, for one that can be caught."""
        self.tries_played, self.spare_tries = 0, SPARE_TRIES
        self._tries: Counter[Hashable] = Counter()
        # Moves that work together share one.
        offers = (move.candidates for move in self.moves.values())
        self._offers = [offer for offer in dict.fromkeys(offers) if offer]

    def is_wanted(self, feet: Vec3) -> bool:
        floor = self.surfaces.floor_at(feet)
        return floor is None or (self.wants(floor) and self.has_room(floor))

    def has_room(self, floor: Floor) -> bool:
        return self.surfaces.has_room(floor, self._depth)

    def wanted_in(self, tile: Column) -> list[Patch]:
        """Once a patch is not wanted it is not asked about again."""
        patches = self._wanted[tile] if tile in self._wanted else self.surfaces.tile(tile).patches
        wanted = [each for each in patches if self.wants(each.floor) and self.has_room(each.floor)]
        self._wanted[tile] = wanted
        return wanted

    def is_among_first(self, key: Hashable, count: int = 1) -> bool:
        """Counts an offer, for a move that need not make it again and again."""
        self._offered[key] += 1
        return self._offered[key] <= count

    def triggers_near(self, feet: Vec3, reach: float, role: str) -> list[Trigger]:
        triggers, settings = self.surfaces.world.triggers, self.settings
        box = capsule_box(feet, settings.radius, settings.height, reach)
        return triggers.near(0, box, role) if triggers else []

    def candidates(self, boundary: Boundary) -> Iterator[LinkCandidate]:
        for offer in self._offers:
            yield from offer(self, boundary)

    def remembered(self, key: Hashable, make: Callable[[], tuple[Value, Rectangle]]) -> Value:
        """`make` also gives where, in plan, a change to the level could change its value."""
        return self.surfaces.memo.get(key, self.surfaces.meter, make)

    def _target(self, feet: Vec3, moves: tuple[str, ...]) -> Hashable:
        column, row = (index // TARGET_SIZE for index in self.surfaces.column_of(*feet[:2]))
        return column, row, round(feet[2] / self.surfaces.layer), frozenset(moves) - {"climb"}

    def has_tries(self, feet: Vec3, moves: tuple[str, ...]) -> bool:
        return self._tries[self._target(feet, moves)] < TRIES_A_TARGET

    def spend(self, aims: Iterable[Vec3], moves: tuple[str, ...]) -> None:
        self._tries.update({self._target(feet, moves) for feet in aims})

    def play(
        self, candidate: LinkCandidate, allows: Callable[[Landing], bool]
    ) -> Iterator[Landing]:
        """If it is still needed."""
        if candidate.is_aimed:
            aim, moves = candidate.towards, candidate.moves
            if not (self.has_tries(aim, moves) and self.is_wanted(aim)):
                return
            self.spend([aim], moves)
        for name, play in candidate.tries:
            self.tries_played += 1
            key = candidate.boundary.key, candidate.moves, candidate.towards, name
            landings = self.remembered(key, functools.partial(self._landings, candidate, play))
            can_crouch = "crouch" in self.moves
            landings = [e for e in landings if (can_crouch or not e.crouched) and allows(e)]
            is_done = any(self.is_wanted(landing.footing.position) for landing in landings)
            yield from landings
            if is_done:
                return

    def _landings(
        self, candidate: LinkCandidate, play: Callable[[], Played]
    ) -> tuple[list[Landing], Rectangle]:
        visited, landings, settings = self.surfaces.meter.visited, [], self.settings
        visited[:] = [candidate.boundary.footing.position]
        for link, steering in play():
            state, events = steering.state, frozenset(event.type for event in steering.trace.events)
            hazards = self.surfaces.hazards
            is_barred = hazards.are_any and hazards.bar(state.position, state.height)
            if not (state.respawns or is_barred):
                landings.append(Landing(link, state.footing, state.crouched, events))
        return landings, around(visited, settings.ledge_look_ahead + 4 * settings.radius)

    def playing(
        self, boundary: Boundary, make: OffMeshLink | Callable[[Steering], OffMeshLink]
    ) -> Callable[[], Played]:
        """A try of one link, from a standstill at its start. It may be made only when needed."""

        def play() -> Played:
            steering = self.steering_at(boundary.footing, boundary.crouched)
            link = make(steering) if callable(make) else make
            if link.start != boundary.footing.position:
                # It is put there in one stride, which saves a third of the ticks.
                dx, dy, _ = between(boundary.footing.position, link.start)
                capsule, snap = steering.controller.context.capsule, self.settings.snap_distance
                placed = walk(capsule, boundary.footing, dx, dy, snap)
                if placed.support is None:
                    return
                footing = Footing.on(placed.position, placed.support)
                steering = self.steering_at(footing, boundary.crouched)
            if link.play(steering):
                yield link, steering

        return play
