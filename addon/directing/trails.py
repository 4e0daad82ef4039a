"""A leader's trace as its follower needs it: a path by distance, and the passages on it.

All is at the follower's tick rate. A *station* is a distance along the path. It is measured in
plan and relative to any platform, so a jump on the spot or a ride adds nothing. Only on a hold,
such as a ladder, does height count. A *passage* is a stretch on which there is no stopping: a
flight, a move such as a climb, or a step between platforms, with the last of the run before it.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.vectors import ORIGIN, STILL, Floats, Vec3, along, between, blend, facing
from ..kinematics.capsule import Capsule
from ..kinematics.ground import Footing, walk
from ..replay.editing import at_rate
from ..simulation.settings import Settings
from ..simulation.trace import Trace
from .anchors import Anchors, standing_place
from .beats import is_at_rest, is_flying, is_holding, is_running, stretches_of

LONGEST_WAIT = 60.0
"""In seconds: for a platform to come round again."""
REACTION = 0.25
"""In seconds: the run that is part of a passage, and the time that a change of pace takes."""
PATIENCE = 2.0
"""In seconds: the longest wait for the leader to get out of a passage that it is back in."""
BERTH = 1.1
"""Times the sum of the radii: the least distance that is planned for."""
REFUGES = (1.3, 2.0, 3.5)
"""Times the sum of the radii: how far aside it looks for a place to stand or to land."""
DIRECTIONS = 16


class Passage(NamedTuple):
    ticks: list[int]
    """The leader's, up to the one that is on the ground again. Waits on a hold are left out."""
    entry: float
    take_off: float
    exit: float
    speed: float
    """At the entry."""
    is_cut: bool
    """It ends in a respawn, so it is no way to go."""
    aside: Vec3 = ORIGIN
    """From the leader's landing to the follower's, if the leader stays in the way there."""


class Trail:
    def __init__(self, world: World, leader: Trace, settings: Settings, distance: float) -> None:
        self.world, self.leader, self.settings, self.distance = world, leader, settings, distance
        self.rate = settings.tick_rate
        self.contact = settings.radius + leader.settings.radius
        self.berth = BERTH * self.contact
        self.leeway = 2 * self.contact
        """How far from the trail a passage may end."""
        self.braking = min(settings.least_acceleration, settings.top_speed / REACTION) * 2 / 3
        """The rate that changes of pace are planned at, which leaves some for steering."""
        self._anchors = Anchors(leader, world, True)
        self._openings: dict[int, int] = {}
        self._resample()
        self.stations: list[float] = self._measure()
        self.targets = np.array(self.stations) - distance
        """Where the follower should be on each tick."""
        self.end = self.stations[-1] - distance
        """The furthest that it goes."""
        self.passages = self._chosen(list(self._passages()))
        self._exits = [each.ticks[-1] for each in self.passages]

    def _resample(self) -> None:
        leader, rate = self.leader, self.rate
        count = len(leader.commands)
        self.last = math.ceil(count * rate / leader.tick_rate)
        times = np.minimum(np.arange(self.last + 1) * leader.tick_rate / rate, count)
        self._ticks: list[int] = np.ceil(times).astype(int).tolist()
        self.states = [leader.states[tick] for tick in self._ticks]
        self.commands = at_rate(leader.commands, leader.tick_rate, rate)
        known = np.array([(*state.position, state.height) for state in leader.states])
        rows = np.column_stack([np.interp(times, np.arange(count + 1), each) for each in known.T])
        self._is_cut = np.diff([state.respawns for state in self.states], prepend=math.inf) > 0
        rows[self._is_cut] = known[self._ticks][self._is_cut]
        self.capsules: Floats = rows
        """[ticks, 4]: the feet and the height."""
        self.positions: list[Vec3] = [(x, y, z) for x, y, z, _ in rows.tolist()]
        self.is_running = np.array([is_running(state) for state in self.states])

    def _measure(self) -> list[float]:
        steps = np.diff(self.capsules[:, :3], axis=0, prepend=self.capsules[:1, :3])
        counts = np.ones_like(steps)
        for tick, state in enumerate(self.states):
            counts[tick, 2] = state.ledge is not None
            if tick and state.platform and is_at_rest(state):
                counts[tick] = 0
            elif tick and state.platform:
                steps[tick] += self.shift(tick, tick - 1)
            elif not state.grounded:
                steps[tick] -= np.divide(state.base_velocity, self.rate)
        for tick in np.flatnonzero(self._is_cut).tolist():
            counts[self._last_run_before(tick) + 1 : tick + 1] = 0
        self.steps: Floats = steps * counts
        return list(np.linalg.norm(self.steps, axis=1).cumsum().tolist())

    def _last_run_before(self, tick: int) -> int:
        return next((each for each in range(tick - 1, -1, -1) if self.is_running[each]), 0)

    def _passages(self) -> Iterator[Passage]:
        states, stations, free = self.states, self.stations, 0

        def is_committed(tick: int) -> bool:
            before, after = states[tick : tick + 2]
            is_alike = (before.platform, before.respawns) == (after.platform, after.respawns)
            return not (is_alike and self.is_running[tick] and self.is_running[tick + 1])

        def is_idle(tick: int) -> bool:
            is_still = stations[tick + 1] - stations[tick] < 1e-9
            is_same = self.commands[tick - 1 : tick] == self.commands[tick : tick + 1]
            is_waiting = is_holding(states[tick]) and states[tick].wish_direction == STILL
            return is_still and is_same and is_waiting

        for stretch in stretches_of(range(self.last), is_committed):
            first = max(free, stretch.start - math.ceil(REACTION * self.rate))
            free = stretch.stop
            yield Passage(
                [*(tick for tick in range(first, free) if not is_idle(tick)), free],
                stations[first],
                stations[stretch.start],
                stations[free],
                math.hypot(*states[first].input_velocity),
                states[first].respawns != states[free].respawns or not self.is_running[first],
            )

    def _chosen(self, passages: list[Passage]) -> list[Passage]:
        """Less those that are walked, so as to stop in them, and those that it never gets past."""
        rests = stretches_of(range(self.last), lambda tick: is_at_rest(self.states[tick]))
        long = 2 * REACTION * self.rate
        stops = [*(self.targets[each.start] for each in rests if len(each) > long), self.end]
        chosen: list[Passage] = []
        for passage in passages:
            has_stop = bisect_left(stops, passage.entry) < bisect_left(stops, passage.exit)
            if has_stop and self._is_walkable(passage):
                continue
            self._close_up_for(passage)
            is_last = passage.exit > self.end and not passage.is_cut
            if is_last and not self.is_open(passage, self.last, is_aligned=True):
                if beside := next(self._landing_beside(passage), None):
                    return [*chosen, beside]
                self.end = min(self.end, passage.take_off - self.settings.radius)
                break
            chosen.append(passage)
        return chosen

    def flight_of(self, passage: Passage) -> range:
        """The ticks at its end on which it is free in the air."""
        stop = passage.ticks[-1]
        held = (n for n in reversed(passage.ticks[:-1]) if not is_flying(self.states[n]))
        return range(next(held, passage.ticks[0]) + 1, stop)

    def _landing_beside(self, passage: Passage) -> Iterator[Passage]:
        """Ways to end its flight clear of the leader, the nearest to its own end first."""
        settings, landed = self.settings, self.states[passage.ticks[-1]]
        seconds, level = (
            len(self.flight_of(passage)) / self.rate,
            self.world.at(self.frame_of(self.last)),
        )
        reach = settings.air_share * settings.top_speed * max(seconds - REACTION / 2, 0.0)
        landing, wanted = self.place(passage.ticks[-1], self.last), self.point(self.end, self.last)
        places = (each for each in self.around(landing) if math.dist(each, landing) <= reach)
        skid = math.hypot(*landed.input_velocity) / (2 * settings.least_acceleration)
        for place in sorted(places, key=lambda each: math.dist(each[:2], wanted[:2])):
            beside = passage._replace(aside=between(landing, place))
            # It may land a little off, and must not skid over an edge.
            spots = [along(place, facing(angle), settings.radius) for angle in range(0, 360, 90)]
            grounds = (
                standing_place(level, settings, each, settings.radius)
                for each in (*spots, along(place, landed.input_velocity, skid))
            )
            if self.is_open(beside, self.last, is_aligned=True) and all(grounds):
                yield beside

    def around(self, centre: Vec3) -> list[Vec3]:
        return [
            along(centre, facing(360 * index / DIRECTIONS), reach * self.contact)
            for reach in REFUGES
            for index in range(DIRECTIONS)
        ]

    def _is_walkable(self, passage: Passage) -> bool:
        first, last = passage.ticks[0], passage.ticks[-1]
        if passage.is_cut or self.states[first].platform or self.states[last].platform:
            return False
        capsule = Capsule.of(
            self.settings, self.world.at(self.frame_of(first)), self.settings.height
        )
        footing = self.states[first].footing
        for tick in passage.ticks:
            dx, dy, _ = between(footing.position, self.positions[tick])
            placed = walk(capsule, footing, dx, dy, self.settings.snap_distance)
            if placed.barriers or not (support := placed.support):
                return False
            footing = Footing.on(placed.position, support)
        drop = abs(footing.position[2] - self.positions[last][2])
        return drop < self.settings.radius or not self.is_running[last]

    def _close_up_for(self, passage: Passage) -> None:
        """If a platform would be gone by the follower's turn, it goes nearer to the leader."""
        first, due = passage.ticks[0], int(np.searchsorted(self.targets, passage.entry))
        if passage.is_cut or (due <= self.last and self._is_aligned(passage, due)):
            return
        if self.states[first].platform == self.states[passage.ticks[-1]].platform:
            return
        ticks = [
            tick
            for tick in range(first, min(due, self.last))
            if self._is_aligned(passage, tick) and self._is_clear(passage, tick)
        ]
        if ticks:
            seconds = (np.arange(self.last + 1) - ticks[len(ticks) // 4]) / self.rate
            hurried = passage.entry + seconds * self.settings.top_speed
            room = np.minimum(passage.exit + self.contact, np.array(self.stations) - self.contact)
            self.targets = np.maximum(self.targets, np.minimum(hurried, room))
            self.end = float(self.targets[-1])

    def frame_of(self, tick: float) -> float:
        return self.leader.frame + tick / self.rate * self.world.frame_rate

    def tick_at(self, station: float) -> int:
        """The last on which the leader had gone no further."""
        return max(bisect_right(self.stations, station) - 1, 0)

    def shift(self, tick: int, now: float) -> Vec3:
        """How far a platform has taken the leader's place of one tick by another."""
        if not self.states[tick].platform:
            return ORIGIN
        anchor = self._anchors.of(self._ticks[tick])
        return between(anchor(self.frame_of(tick)), anchor(self.frame_of(now)))

    def point(self, station: float, now: float) -> Vec3:
        tick = self.tick_at(station)
        onward = min(tick + 1, self.last)
        length = self.stations[onward] - self.stations[tick]
        weight = max(station - self.stations[tick], 0.0) / length if length else 0.0
        return blend(self.place(tick, now), self.place(onward, now), weight)

    def place(self, tick: int, now: float) -> Vec3:
        (x, y, z), (dx, dy, dz) = self.positions[tick], self.shift(tick, now)
        return x + dx, y + dy, z + dz

    def passage_after(self, tick: int) -> int:
        """The index of the first that the leader had not left by then."""
        return bisect_right(self._exits, tick)

    def abreast(self, position: Vec3, first: int) -> int:
        """The tick, from some first one, on which the leader's run stops getting nearer."""
        ticks = first + np.flatnonzero(self.is_running[first:])
        away = np.linalg.norm(self.capsules[ticks, :3] - position, axis=1)
        leaves = np.flatnonzero(away > np.minimum.accumulate(away) + self.contact)
        near = away[: leaves[0] if len(leaves) else None]
        return int(ticks[near.argmin()]) if len(near) else first

    def separation(self, feet: Floats, height: float | Floats, first: int) -> Floats:
        """Between the capsules' axes, for [ticks, 3] places of the follower from a tick on.

        Each is the least since the tick before, so that neither can leap through the other.
        """
        ticks = np.minimum(np.arange(first, first + len(feet)), self.last)
        leader = self.capsules[ticks]
        offsets = feet - leader[:, :3]
        moves = np.diff(offsets, axis=0, prepend=offsets[:1]) * ~self._is_cut[ticks, None]
        lengths = np.maximum((moves[:, :2] ** 2).sum(axis=1), 1e-12)
        back = np.clip((offsets * moves)[:, :2].sum(axis=1) / lengths, 0, 1)
        x, y, z = np.moveaxis(np.array([offsets, offsets - back[:, None] * moves]), 2, 0)
        rise = np.maximum(np.maximum(z - leader[:, 3], -z - height) + self.contact, 0.0)
        return np.asarray(np.sqrt(x * x + y * y + rise * rise).min(axis=0))

    def is_open(self, passage: Passage, tick: int, is_aligned: bool = False) -> bool:
        """Whether to enter on a tick: it is safe, and the far side is nearer to the target."""
        target = self.targets[min(tick + len(passage.ticks), self.last)]
        return bool(
            target >= (passage.take_off + passage.exit) / 2
            and self.is_running[passage.ticks[-1]]
            and (is_aligned or self._is_aligned(passage, tick))
            and self._is_clear(passage, tick)
        )

    def opens_soon(self, passage: Passage, tick: int) -> bool:
        """A platform is worth a longer wait than the leader is."""
        first, last = passage.ticks[0], passage.ticks[-1]
        if self._openings.get(first, -1) < tick:
            is_transfer = self.states[first].platform != self.states[last].platform
            seconds = LONGEST_WAIT if is_transfer else PATIENCE + len(passage.ticks) / self.rate
            ticks = range(
                tick, tick + round(seconds * self.rate), math.ceil(REACTION * self.rate / 4)
            )
            self._openings[first] = next((n for n in ticks if self.is_open(passage, n)), -1)
        return self._openings[first] >= tick

    def _is_aligned(self, passage: Passage, tick: int) -> bool:
        """Whether its two ends lie to each other as they did, or a jump still has its landing."""
        near, far = self.end_shifts(passage, tick)
        radius, last = self.settings.radius, passage.ticks[-1]
        if math.dist(near, far) < radius:
            return True
        if self.is_running[passage.ticks].all() or math.dist(near, far) > self.leeway:
            return False
        x, y, z = between(near, far)
        landing = between((x, y, 0.0), self.place(last, tick + len(passage.ticks) - 1))
        level = self.world.at(self.frame_of(tick + len(passage.ticks) - 1))
        found = standing_place(level, self.settings, landing, radius)
        return z < radius and found is not None and abs(found[0][2] - landing[2]) < radius / 10

    def end_shifts(self, passage: Passage, tick: int) -> tuple[Vec3, Vec3]:
        ticks = passage.ticks
        return self.shift(ticks[0], tick), self.shift(ticks[-1], tick + len(ticks) - 1)

    def _is_clear(self, passage: Passage, tick: int) -> bool:
        """Of the leader, all the way and then for as long as it takes to stop."""
        feet = self.capsules[passage.ticks, :3] + np.linspace(
            *self.end_shifts(passage, tick), len(passage.ticks)
        )
        if passage.aside != ORIGIN:
            flight = self.flight_of(passage)
            feet += np.outer(
                np.interp(passage.ticks, (flight.start, flight.stop), (0, 1)), passage.aside
            )
        landed = self.states[passage.ticks[-1]]
        stopping = math.hypot(*landed.input_velocity) / self.settings.least_acceleration
        weights = np.linspace(0, 1, math.ceil(stopping * self.rate) + 1)[1:, None]
        skid = np.array([*landed.input_velocity, 0]) * stopping * weights * (1 - weights / 2)
        path = np.concatenate([feet, feet[-1] + skid])
        return bool(self.separation(path, self.settings.height, tick).min() > self.berth)
