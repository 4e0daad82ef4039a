"""The follower's inputs, a step at a time, on the hope that nothing goes wrong.

On the ground it heads for a point a little further along the trail, at the pace that keeps its
distance. It enters a passage only when that is open, and waits short of it until then.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Place, Vec2, Vec3, between, dot, unit
from ..navigation.approach import ARRIVED
from ..navigation.rollout import LONGEST_FLIGHT
from ..routes.steering import STUCK_TIME
from .beats import is_running
from .crossing import PULL, Crossing
from .effort import CountedSteering
from .inputs import SPRINT_MARGIN
from .trails import REACTION, Passage, Trail

GAIN = 2.5
"""In 1/s: the speed that is added for each metre that it is behind."""
SPRINT_FROM = 1.15
"""In walk speeds. It sprints until it is well under this, so that the button does not flicker."""


class Intent(NamedTuple):
    """All that the follower has in mind, so that it can be rewound with the controller."""

    station: float
    passage: int
    """The index of the next."""
    speed: float = 0.0
    best: float = -math.inf
    """The furthest that it has got, less the way that it has to go to be on the trail."""
    stalled: int = 0
    """Ticks for which it has pushed on and got no further."""
    refuge: Place | None = None
    """A place to stand aside, before it goes on from `station`."""
    until: int = 0
    """The tick on which it leaves that."""
    has_ended: bool = False
    """It goes no further."""


class Pursuit:
    def __init__(self, steering: CountedSteering, trail: Trail) -> None:
        self.steering, self.trail, self.settings = steering, trail, steering.settings
        self._dt = 1 / self.settings.tick_rate
        self._targets, self._paces = _smoothed(trail, steering.ticks(REACTION / 2))
        self._limits = _speed_limits(trail)
        speed = math.hypot(*steering.state.input_velocity)
        self.intent = self.joining(trail.abreast(steering.state.position, 0))._replace(speed=speed)

    @property
    def now(self) -> int:
        return len(self.steering.trace.commands)

    @property
    def passage(self) -> Passage | None:
        passages, index = self.trail.passages, self.intent.passage
        return passages[index] if index < len(passages) else None

    def joining(self, tick: int) -> Intent:
        """To go on from where the leader was on a tick."""
        speed = math.hypot(*self.steering.state.input_velocity)
        return Intent(self.trail.stations[tick], self.trail.passage_after(tick), speed)

    def step(self) -> bool:
        """Play a tick, or a whole passage. False if it has lost the way."""
        intent, passage, trail = self.intent, self.passage, self.trail
        if not is_running(self.steering.state):
            return self._come_down()
        if intent.refuge and self.now < intent.until:
            return self._stand_aside(intent.refuge(trail.frame_of(self.now)))
        if intent.has_ended:
            return self._stand_aside(self.steering.state.position)
        if passage and passage.is_cut:
            is_near = passage.entry - intent.station < trail.distance + trail.contact
            if is_near and self.now >= passage.ticks[-1]:
                tick = trail.abreast(self.steering.state.position, passage.ticks[-1])
                self.intent = self.joining(tick)._replace(speed=intent.speed)
                return self.step()
        station, aim = self._stations(self.steering.state.position)
        x, y, away = self.steering.way_to(trail.point(aim, self.now))
        # Off the trail it has further to go than its station says.
        along = min(station, aim - away)
        if passage and not passage.is_cut:
            is_there = passage.entry - along <= max(ARRIVED, intent.speed * self._dt / 2)
            if is_there and trail.is_open(passage, self.now):
                return self.cross(passage)
        return self._run((x, y), station, aim, along)

    def _run(self, direction: Vec2, station: float, aim: float, along: float) -> bool:
        trail, now, passage = self.trail, self.now, self.passage
        final = len(self._targets) - 1
        lag, pace = self._targets[min(now, final)] - along, self._paces[min(now, final)]
        wanted = pace + self._closing(lag) if pace or lag > ARRIVED else 0.0
        if not pace and lag > ARRIVED:  # It brakes steadily, and does not creep up.
            wanted = max(wanted, min(self.intent.speed, math.sqrt(trail.braking * lag / 4)))
        halted = min(now + 1 + round(self.intent.speed / trail.braking / self._dt), final)
        coasting = self.intent.speed / self.settings.easing if self.settings.easing else 0.0
        stoppable = math.sqrt(2 * trail.braking * max(self._targets[halted] - along - coasting, 0))
        wanted = min(wanted, stoppable, self._limits[trail.tick_at(station)])
        if passage and not passage.is_cut:
            wanted = self._run_up(passage, passage.entry - along, wanted)
        crouches = any(trail.states[trail.tick_at(each)].crouched for each in (station, aim))
        wanted = min(wanted, self._safe_speed(direction))
        self._move(direction, wanted, crouches)

        is_called = passage and self.is_waiting_for(passage) and trail.is_open(passage, now)
        self._note_progress(station, along, wanted > ARRIVED or bool(is_called))
        patience = STUCK_TIME + 2 * self.intent.speed / self.settings.least_acceleration
        is_stuck = self.intent.stalled * self._dt >= patience
        return not is_stuck and self._is_level(station) and not self._is_barred()

    def _note_progress(self, station: float, along: float, should_move: bool) -> None:
        intent = self.intent
        least = max(intent.speed, ARRIVED) * self._dt / 10
        best, stalled = along, 0
        if should_move and along <= intent.best + least:
            best, stalled = max(intent.best, along), intent.stalled + 1
        self.intent = intent._replace(station=station, best=best, stalled=stalled)

    def _is_barred(self) -> bool:
        """It waits for a passage that it should be past, and which is not about to open."""
        passage = self.passage
        if not (passage and self.is_waiting_for(passage)):
            return False
        return not self.trail.opens_soon(passage, self.now)

    def is_waiting_for(self, passage: Passage) -> bool:
        is_due = self.trail.targets[min(self.now, self.trail.last)] >= passage.exit
        return bool(
            is_due and not (self.intent.speed or passage.is_cut) and self.is_before(passage)
        )

    def is_before(self, passage: Passage) -> bool:
        """On its run-up."""
        run_up = passage.speed**2 / (2 * self.trail.braking)
        return passage.entry - self.intent.station < run_up + self.trail.contact

    def _is_level(self, station: float) -> bool:
        """With the trail, as far as any slope between them allows."""
        dx, dy, dz = between(self.steering.state.position, self.trail.point(station, self.now))
        tick = self.trail.tick_at(station)
        is_under_a_flight = not self.trail.is_running[tick : tick + 2].all()
        reach = self.settings.snap_distance + self.trail.contact + math.hypot(dx, dy)
        return is_under_a_flight or abs(dz) < reach

    def _stations(self, position: Vec3) -> tuple[float, float]:
        """The one that it is abreast of, and the one to head for."""
        trail, now, passage = self.trail, self.now, self.passage
        station, speed = self.intent.station, self.intent.speed
        furthest = trail.stations[-1]
        if passage:
            furthest = min(passage.entry + passage.speed * REACTION, passage.take_off) - 1e-6
        furthest = max(station, furthest)
        look = speed * (REACTION / 3 + speed / self.settings.least_acceleration / 4)
        look = max(look, self.settings.radius)
        here = trail.point(station, now)
        tangent = unit(between(here, trail.point(min(station + look / 4, furthest), now)))
        station = min(
            station + min(max(dot(between(here, position), tangent), 0.0), look), furthest
        )
        off = math.dist(position[:2], trail.point(station, now)[:2])
        ahead = trail.stations[min(now, trail.last)] - station
        aim = min(station + max(look, min(look + off, ahead)), furthest)
        # Where the trail doubles back, it turns short of the tip.
        while aim < furthest and math.dist(position[:2], trail.point(aim, now)[:2]) < look / 2:
            station, aim = (min(each + look / 4, furthest) for each in (station, aim))
        return station, aim

    def _closing(self, distance: float) -> float:
        """The speed at which to make up a distance, so as not to overshoot."""
        return min(GAIN * distance, math.sqrt(2 * self.trail.braking * abs(distance)))

    def _run_up(self, passage: Passage, left: float, wanted: float) -> float:
        """It comes to the entry at the leader's speed, or waits with room to reach that."""
        braking, speed = self.trail.braking, self.intent.speed
        run_up = passage.speed**2 / (2 * braking)
        stoppable = math.sqrt(2 * braking * max(left - run_up, 0.0))
        if wanted < stoppable:
            return wanted
        mean = (speed + passage.speed) / 2
        arrival = self.now + (round(max(left, 0.0) / mean / self._dt) if mean else 0)
        if not self.trail.is_open(passage, arrival):
            return stoppable
        spare = 2 * braking * max(left - speed * self._dt, 0.0)
        least = math.sqrt(max(passage.speed**2 - spare, 0.0))
        return min(max(wanted, least), math.sqrt(passage.speed**2 + 2 * braking * max(left, 0.0)))

    def _safe_speed(self, direction: Vec2) -> float:
        """The most at which it does not run into the leader."""
        trail, state, tick = self.trail, self.steering.state, min(self.now, self.trail.last)
        offset, leader = between(state.position, trail.positions[tick]), trail.states[tick]
        bearing = unit(offset)
        closing = dot(direction, bearing)
        if closing <= 0 or not -leader.height < offset[2] < state.height:
            return math.inf
        room = math.hypot(*offset[:2]) - trail.berth
        soon = min(self.now + self.steering.ticks(REACTION / 2), trail.last)
        leaving = min(dot(trail.steps[each], bearing) for each in (tick, soon)) / self._dt
        leaving = max(leaving, 0.0) * (soon < trail.last)
        most = min(PULL * room, math.sqrt(2 * trail.braking * abs(room))) if room > ARRIVED else 0.0
        return (leaving + most + PULL * min(room, 0.0)) / closing

    def _move(self, direction: Vec2, wanted: float, crouches: bool) -> None:
        settings, before = self.settings, self.intent.speed
        change = 1.5 * self.trail.braking * self._dt
        speed = max(min(wanted, before + change), before - 2 * change, 0.0)
        was_sprinting = "sprint" in self.steering.state.buttons
        sprints = speed > settings.walk_speed * (SPRINT_MARGIN if was_sprinting else 1.0) and (
            was_sprinting or wanted > SPRINT_FROM * settings.walk_speed
        )
        held = ("crouch",) if crouches else self.steering.fastest if sprints else ()
        top = self.steering.top_speed(*held)
        speed = float(min(speed, top))
        weight = speed / top if top else 0.0
        self.steering.tick((direction[0] * weight, direction[1] * weight), *held)
        self.intent = self.intent._replace(speed=speed)

    def _stand_aside(self, refuge: Vec3) -> bool:
        x, y, away = self.steering.way_to(refuge)
        velocity = self.steering.state.input_velocity
        wanted = min(math.sqrt(2 * self.trail.braking * away), self.settings.walk_speed)
        is_there = away < 2 * ARRIVED + self.intent.speed * self._dt
        direction = unit(velocity) if is_there else (x, y)
        self._move(direction, 0.0 if is_there else wanted, self.steering.state.crouched)
        return self.steering.state.grounded

    def _come_down(self) -> bool:
        """From a flight that the leader did not make, as over a bump, or from its own start."""
        state, station = self.steering.state, self.intent.station
        held = ("sprint",) * ("sprint" in state.buttons)
        for _ in range(self.steering.ticks(STUCK_TIME if self.now else LONGEST_FLIGHT)):
            if is_running(self.steering.tick(state.wish_direction, *held)):
                return self._is_level(station)
        return False

    def cross(self, passage: Passage, pull: float = PULL, early: int = 0) -> bool:
        station = self._stations(self.steering.state.position)[0]
        tick = Crossing(self.steering, self.trail, passage).play(station, pull, early)
        if tick is not None:
            self.intent = self.joining(tick)
        return tick is not None


def _smoothed(trail: Trail, reach: int) -> tuple[list[float], list[float]]:
    """The target on each tick and its speed, averaged over some ticks either side."""
    window = np.ones(2 * reach + 1) / (2 * reach + 1)
    padded = np.pad(np.minimum(trail.targets, trail.end), (reach, 2 * reach + 2), "edge")
    targets = np.convolve(padded, window, "valid")
    paces = np.diff(targets) * trail.settings.tick_rate
    return targets[:-1].tolist(), np.where(paces > 1e-6, paces, 0.0).tolist()


def _speed_limits(trail: Trail) -> list[float]:
    """At each of the leader's places, the most that leaves time to slow down for the corners."""
    settings, stations, path = trail.settings, np.array(trail.stations), trail.steps.cumsum(axis=0)

    def points(offset: float) -> Floats:
        return np.column_stack(
            [np.interp(stations + offset, stations, each) for each in path.T[:2]]
        )

    reach = trail.contact
    bend = np.linalg.norm(points(reach) - 2 * points(0) + points(-reach), axis=1) / reach**2
    bend[(stations < reach) | (stations > stations[-1] - reach) | ~trail.is_running] = 0
    theirs = np.linalg.norm(trail.steps, axis=1) * settings.tick_rate
    squares = np.maximum(settings.least_acceleration / np.maximum(bend, 1e-9), theirs**2)
    spent = 2 * trail.braking * stations
    return list(np.sqrt(np.minimum.accumulate((squares + spent)[::-1])[::-1] - spent).tolist())
