"""The places that a character gets to and the links between them, found outwards from a start.

A walk between neighbours is proved by the mover itself. Where a walk fails, `attempts.py` offers
manoeuvres, and each is proved by playing it.
"""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..collision.results import Vec2, Vec3
from ..collision.world import World
from ..errors import TraverseError
from ..movement.body import Body
from ..movement.checks import coordinates
from ..movement.commands import CROUCH as CROUCH_BUTTON
from ..movement.controller import Controller
from ..movement.ground import Footing, walk
from ..movement.settings import Settings
from ..movement.state import STANDING, State
from ..movement.trace import Start
from .attempts import Attempt, Brink, Planner
from .manoeuvres import Manoeuvre
from .moves import CLIMB, CROUCH, JUMP, WALK, WALL_JUMP, Moves
from .pilot import Meter, Pilot
from .surfaces import Column, Surfaces

MOST_PLACES = 600_000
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
class Place:
    footing: Footing
    crouched: bool
    move: int = WALK
    """The hardest that it takes to get here."""
    cost: float = 0.0
    came_by: "Link | None" = None
    entries: list["Place"] = field(default_factory=list)
    """The places that are known to lead here."""

    @property
    def position(self) -> Vec3:
        return self.footing.position


@dataclass(slots=True)
class Link:
    source: Place
    manoeuvre: Manoeuvre | None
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
        if not Pilot(first, self.meter).come_to_rest() or first.state.respawns:
            raise TraverseError(
                f"there is no ground under the start {coordinates(start.position, 'g')}"
            )
        heights = [settings.height, settings.crouch_height][
            : 1 + (CROUCH in moves and settings.crouch_speed > 0)
        ]
        self._bodies = [Body.of(settings, world.solid, height) for height in heights]
        self.surfaces = Surfaces(world, settings, heights[-1], self.meter, first.state.position)
        self.planner = Planner(
            self.surfaces, settings, moves, self.pilot_at, lambda feet: self.place_at(feet) is None
        )
        self.columns: dict[Column, list[Place]] = {}
        self.places: list[Place] = []
        self.brinks: list[tuple[Place, Brink]] = []
        self.tries: Counter[Vec3] = Counter()
        self.banned: set[Manoeuvre] = set()
        self.stumbles: list[Vec3] = []
        """Where a walk that works in one stride did not when it was played tick by tick."""
        self._priority, self._order = priority, itertools.count()
        self._queue: list[Any] = []
        locked = self._bodies[0].locked
        self._ways = [
            way
            for way in ((1, 0), (-1, 0), (0, 1), (0, -1))
            if not locked or not way[locked[1] > 0]
        ]
        self._arrive(_place_of(first.state))

    def place_at(self, position: Vec3) -> Place | None:
        reach = 1.6 * self.settings.radius
        places = self.columns.get(self.surfaces.column_of(position[0], position[1]), ())
        return next(
            (place for place in places if abs(place.position[2] - position[2]) < reach), None
        )

    def explore(self) -> Iterator[Place | None]:
        """Do the work piece by piece, and yield each new place as it is settled."""
        while self._queue:
            job = heapq.heappop(self._queue)[2]
            if not isinstance(job, Place):
                self._attempt(*job)
                yield None
            elif known := self.place_at(job.position):
                known.entries += job.entries
            else:
                if len(self.places) >= MOST_PLACES:
                    raise TraverseError(
                        f"the level has over {MOST_PLACES:,} places to stand; "
                        "limit collision to a part of it"
                    )
                self.places.append(job)
                self.columns.setdefault(self.surfaces.column_of(*job.position[:2]), []).append(job)
                self._walk_from(job)
                yield job

    def _arrive(self, place: Place) -> None:
        priority = self._priority(place.move, place.cost, place.position, -1.0)
        heapq.heappush(self._queue, (priority, next(self._order), place))

    def _link(self, source: Place, target: Place, move: int, cost: float, link: Link) -> None:
        if known := self.place_at(target.position):
            known.entries.append(source)
        else:
            target.move, target.cost = max(source.move, move), source.cost + cost
            target.came_by, target.entries = link, [source]
            self._arrive(target)

    def _walk_from(self, place: Place) -> None:
        x, y, z = place.position
        column = self.surfaces.column_of(x, y)
        for dx, dy in self._ways:
            beside = (column[0] + dx, column[1] + dy)
            known = self.place_at((*self.surfaces.middle_of(beside), z))
            # A level walk that was proved one way holds the other way too.
            if (
                known in place.entries
                and known
                and abs(known.position[2] - z) < self.settings.step_height / 2
            ):
                known.entries.append(place)
            else:
                self._walk(place, beside, (float(dx), float(dy)))

    def _walk(self, place: Place, beside: Column, way: Vec2) -> None:
        (x, y, _), (to_x, to_y) = place.position, self.surfaces.middle_of(beside)
        for body in self._bodies[-1:] if place.crouched else self._bodies:
            self.meter.ticks += 2
            placed = walk(body, place.footing, to_x - x, to_y - y, self.settings.snap_distance)
            is_low, support = body is not self._bodies[0], placed.support
            if self.stumbles and self._is_stumble(place.position, placed.position):
                support = None  # So it is a brink, and a jump is tried.
            if support and self.surfaces.column_of(*placed.position[:2]) == beside:
                must_crouch = is_low and self._bodies[0].obstacle(placed.position) is not None
                target = Place(Footing.on(placed.position, support), must_crouch)
                cost = math.dist(place.position, placed.position) * (2 if is_low else 1)
                self._link(place, target, CROUCH * is_low, cost, Link(place, None, is_low))
                return
            if not is_low or place.crouched:
                wall = placed.barriers[0] if support and placed.barriers else None
                at = Footing.on(placed.position, support) if support else place.footing
                brink = Brink(at, place.crouched, way, wall)
                self.brinks.append((place, brink))
                for attempt in self.planner.attempts(brink):
                    move = max(place.move, attempt.move)
                    priority = self._priority(
                        move, place.cost + attempt.cost, attempt.towards, attempt.difficulty
                    )
                    heapq.heappush(self._queue, (priority, next(self._order), (place, attempt)))
            if support is None:
                return

    def _is_stumble(self, start: Vec3, end: Vec3) -> bool:
        """A step that is too high goes on to either side, so it is avoided more widely."""
        is_step = end[2] - start[2] > self.settings.step_height / 2
        near = self.surfaces.cell * (STEP_WIDTH if is_step else 0.5)
        return any(math.dist(end, stumble) < near for stumble in self.stumbles)

    def pilot_at(self, footing: Footing, crouched: bool) -> Pilot:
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
        pilot = Pilot(
            Controller(self.world, settings, Start(footing.position, 0.0, state), 0.0), self.meter
        )
        pilot.posture = CROUCH_BUTTON * crouched
        return pilot

    def _attempt(self, place: Place, attempt: Attempt) -> None:
        for manoeuvre, target, move in self.outcomes(attempt):
            self._link(place, target, move, attempt.cost, Link(place, manoeuvre, place.crouched))

    def outcomes(self, attempt: Attempt) -> Iterator[tuple[Manoeuvre, Place, int]]:
        """Play an attempt that is still needed. Gives where it leads, and by which move."""
        if attempt.target:
            if (
                not self.planner.is_wanted(attempt.target)
                or self.tries[attempt.target] >= TRIES_A_TARGET
            ):
                return
            self.tries[attempt.target] += 1
        for manoeuvre, pilot in attempt.play():
            used = {MOVE_OF_EVENT.get(event.type, WALK) for event in pilot.trace.events}
            if used <= self.moves and manoeuvre not in self.banned and not pilot.state.respawns:
                yield manoeuvre, _place_of(pilot.state), max(used, default=WALK)


def _place_of(state: State) -> Place:
    return Place(Footing.of(state), state.crouched)
