"""A take that goes after another character's, by the same way and some distance behind.

`Pursuit` plays on until something goes wrong: it touches the leader, or it loses the way. The run
is then rewound, and remedies are tried, the least first, until one gets further. For the leader
that is a place to stand aside. For the way it is the same move timed otherwise, and then another
way to a later place on the trail.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.checks import coordinates
from ..core.errors import TraverseError
from ..core.vectors import ORIGIN, Floats, Place, Vec3, along, between
from ..core.work import Work
from ..kinematics.capsule import TOUCH
from ..navigation.approach import approach, rush
from ..navigation.goals import Goal
from ..navigation.moves import checked_moves
from ..navigation.rollout import steer_in_air
from ..navigation.route_search import Finding, find_route
from ..navigation.terms import Terms
from ..routes.targets import Point
from ..simulation.commands import Command
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.trace import Start, Trace
from .anchors import shifted, standing_place
from .beats import is_at_rest
from .effort import CountedSteering, SpentError
from .pursuit import Intent, Pursuit
from .trails import REACTION, REFUGES, Trail

BUDGET = 40_000
"""Plain ticks for the whole job, as `effort.py` counts them, besides what `TRIES` adds."""
TRIES = 15
"""Plain ticks for each of the leader's that it has got past."""
PLANNING = 300
"""Plain ticks for choosing places to stand aside, and for each report of a route search."""
SLACK = 1e-6
"""In metres, for rounding."""
REWINDS = (0.5, 1.0, 2.0, 4.0, 8.0)
"""In seconds before the trouble."""
WAITS = (0.0, 1.0, 3.0)
"""In seconds: how much longer than it seems to need it gives the leader to get clear."""
MOST_REFUGES = 4
SLIPS = (0, 1, -1, 2, -2, 4, -4)
"""In ticks: how much earlier a move that was missed is tried again."""
ONWARD = (0.5, 3.0, 8.0, 20.0)
"""Times the sum of the radii: how far past the trouble it tries to rejoin."""


Remedy = Callable[[], bool]
"""Plays some ticks, and says whether it is on its way again."""


class Setback(NamedTuple):
    tick: int
    is_touch: bool
    """Or else it lost the way."""
    intent: Intent
    """At the start of the step that went wrong."""
    began: int
    position: Vec3


def follow(
    world: World, settings: Settings, start: Start, leader: Trace, distance: float
) -> Work[Trace]:
    """It starts on the leader's first frame, and ends at rest after the leader's last."""
    contact = settings.radius + leader.settings.radius
    if not contact - SLACK <= distance < math.inf:
        raise TraverseError(
            f"the distance is {distance:g} m, and must be at least {contact:g} m, "
            "the sum of the two radii"
        )
    if not (settings.top_speed and settings.least_acceleration):
        raise TraverseError("the follower cannot move: its speed or its acceleration is 0")
    steering = CountedSteering(Controller(world, settings, start, leader.frame))
    return (yield from _Follower(steering, Trail(world, leader, settings, distance)).run())


class _Follower:
    def __init__(self, steering: CountedSteering, trail: Trail) -> None:
        self._steering, self._trail, self._trace = steering, trail, steering.trace
        self._pursuit = Pursuit(steering, trail)
        self._intents: dict[int, Intent] = {}
        """At the start of each step, by its tick."""
        self._failed: tuple[list[Command], dict[int, Intent]] = [], {}
        """The run that is being mended."""
        self._kept = 0
        """The tick up to which the trace is still that run."""
        self._why_not = ""
        """What the last route search said."""
        self._has_met_leader = False
        """In some remedy for the setback that is being mended."""
        self._nearest = min(trail.contact + TOUCH, float(self._separation(0)[0]) - SLACK)
        """Any nearer to the leader is a touch."""

    def run(self) -> Work[Trace]:
        if self._nearest < self._trail.contact - 2 * SLACK:
            frame = self._trace.frame
            raise TraverseError(f"on frame {frame:g} the follower starts inside the leader")
        furthest = 0
        while not self._is_done():
            yield f"Following: frame {self._steering.controller.frame:.0f}"
            now, pursuit = self._pursuit.now, self._pursuit
            furthest = max(furthest, min(now, self._trail.last))
            self._steering.limit = BUDGET + TRIES * furthest
            setback = Setback(now, False, pursuit.intent, now, self._steering.state.position)
            try:
                if met := self._play(now + self._trace.tick_rate):
                    yield from self._mend(setback := met)
            except SpentError:
                raise self._refusal(setback, "It stopped at its limit of tries") from None
        return self._trace

    def _is_done(self) -> bool:
        pursuit, trail, rest = self._pursuit, self._trail, self._steering.ticks(REACTION)
        if pursuit.now < max(trail.last + rest, pursuit.intent.until + rest):
            return False
        if not all(is_at_rest(state) for state in self._trace.states[-rest:]):
            return False
        passage = pursuit.passage
        return not (passage and pursuit.is_waiting_for(passage))

    def _play(self, until: int, remedy: Remedy | None = None) -> Setback | None:
        """The remedy, if any, is the first step."""
        pursuit, states = self._pursuit, self._trace.states
        first, lost = pursuit.now, None
        while remedy or (pursuit.now < until and not self._is_done()):
            began = pursuit.now
            self._intents[began] = intent = pursuit.intent
            is_on_way, remedy = (remedy or pursuit.step)(), None
            is_alive = states[-1].respawns == states[0].respawns
            if not (is_on_way and is_alive):
                lost = Setback(pursuit.now, False, intent, began, states[began].position)
                break
        touch = self._first_touch(first)
        if touch is None or (lost and touch > lost.began):
            return lost
        began = next((n for n in range(touch - 1, first, -1) if n in self._intents), first)
        return Setback(touch, True, self._intents[began], began, states[began].position)

    def _first_touch(self, first: int) -> int | None:
        touches = self._separation(first) < self._nearest
        return first + int(touches.argmax()) if touches.any() else None

    def _separation(self, first: int) -> Floats:
        rows = np.array([(*state.position, state.height) for state in self._trace.states[first:]])
        return self._trail.separation(rows[:, :3], rows[:, 3], first)

    def _rewind(self, tick: int) -> None:
        """To the start of the failed run's step that was under way on a tick."""
        commands, intents = self._failed
        tick = next(n for n in range(max(tick, 0), -1, -1) if n in intents)
        kept = min(tick, self._kept)
        for each in range(kept, self._pursuit.now + 1):
            self._intents.pop(each, None)
        self._steering.controller.rewind(kept)
        for each in range(kept, tick):
            self._steering.play(commands[each])
        self._intents |= {n: intents[n] for n in range(kept, tick) if n in intents}
        self._kept, self._pursuit.intent = tick, intents[tick]

    def _mend(self, setback: Setback) -> Work[None]:
        self._failed, self._kept = (list(self._trace.commands), dict(self._intents)), setback.tick
        self._why_not, self._has_met_leader = "", False
        # A leader who has stopped for good is in the way as a wall is.
        passage = self._trail.passages[setback.intent.passage :][:1]
        has_stopped = setback.tick > self._trail.last or (passage and passage[0].aside != ORIGIN)
        is_passing = setback.is_touch and not has_stopped
        beyond = setback.tick + self._steering.ticks(REACTION)
        for remedy in self._dodges(setback) if is_passing else self._detours(setback):
            if isinstance(remedy, str):
                yield remedy
            elif later := self._play(beyond if is_passing else 0, remedy):
                self._has_met_leader |= later.is_touch
                yield f"Following: frame {self._trail.frame_of(setback.tick):.0f}"
            else:
                return
        raise self._refusal(setback, self._why_not)

    def _refusal(self, setback: Setback, more: str) -> TraverseError:
        frame = self._trail.frame_of(setback.tick if setback.is_touch else setback.began)
        where = coordinates(setback.position)
        cause = (
            f"has no room to get out of the leader's way at {where}"
            if setback.is_touch
            else f"is stuck at {where}, and finds no other way after the leader"
        )
        return TraverseError(
            ". ".join(filter(None, [f"on frame {frame:.0f} the follower {cause}", more]))
        )

    def _dodges(self, setback: Setback) -> Iterator[Remedy | str]:
        """Each is given with the run rewound to where it begins."""
        ticks = self._steering.ticks
        for wait in WAITS:
            until = setback.tick + ticks(REACTION + wait)
            for tick in dict.fromkeys(max(setback.tick - ticks(each), 0) for each in REWINDS):
                self._rewind(tick)
                for refuge in list(itertools.islice(self._refuges(until), MOST_REFUGES)):
                    self._rewind(tick)
                    yield partial(self._stand_aside, refuge, until)

    def _refuges(self, until: int) -> Iterator[Vec3]:
        """Places to stand that a straight walk gets to clear of the leader, the nearest first."""
        trail, state, now = self._trail, self._steering.state, self._pursuit.now
        settings, level = trail.settings, trail.world.at(trail.frame_of(now))
        speed = math.hypot(*state.input_velocity)
        halt = along(state.position, state.input_velocity, speed / (2 * trail.braking))
        places = [halt, *trail.around(halt)]
        self._steering.spend(PLANNING)
        seconds = np.arange(until - now + settings.tick_rate)[:, None] / settings.tick_rate
        carried = seconds * state.base_velocity

        def room(place: Vec3) -> float:
            offset = between(state.position, place)
            weights = np.minimum(seconds * settings.walk_speed / (math.hypot(*offset) or 1), 1)
            path = state.position + weights * offset + carried
            rooms = trail.separation(path, state.height, now)
            there = float(rooms[weights[:, 0] == 1].min(initial=rooms[-1]))
            return there if rooms.min() > trail.contact else 0.0

        rooms = {place: room(place) for place in places}
        clear = [place for place in places if rooms[place] > trail.berth]
        for place in sorted(clear, key=lambda each: math.dist(each, halt) - min(rooms[each], 1)):
            if found := standing_place(level, settings, place, trail.contact):
                yield found[0]

    def _stand_aside(self, refuge: Vec3, until: int) -> bool:
        """If the leader comes by meanwhile, it goes on from there and leaves out the loop."""
        trail, pursuit, now = self._trail, self._pursuit, self._pursuit.now
        anchor = self._on_trail(pursuit.intent.station)
        place = shifted(anchor, between(anchor(trail.frame_of(now)), refuge))
        ticks = [n for n in range(now, min(until, trail.last) + 1) if trail.is_running[n]]
        offsets = {n: between(place(trail.frame_of(n)), trail.positions[n]) for n in ticks}
        near = [
            tick
            for tick, (x, y, z) in offsets.items()
            if abs(z) < trail.contact and math.hypot(x, y) < REFUGES[-1] * trail.contact
        ]
        if near:
            pursuit.intent = pursuit.joining(min(near, key=lambda n: math.hypot(*offsets[n])))
        pursuit.intent = self._intents[now] = pursuit.intent._replace(refuge=place, until=until)
        return pursuit.step()

    def _on_trail(self, station: float) -> Place:
        trail = self._trail
        ticks_a_frame = trail.settings.tick_rate / trail.world.frame_rate
        return lambda frame: trail.point(station, (frame - trail.leader.frame) * ticks_a_frame)

    def _detours(self, setback: Setback) -> Iterator[Remedy | str]:
        trail, pursuit, ticks = self._trail, self._pursuit, self._steering.ticks
        self._rewind(setback.began)
        passage, past = pursuit.passage, setback.intent.station + trail.contact
        if passage and not passage.is_cut and pursuit.is_before(passage):
            past = passage.exit
            for early in SLIPS if setback.tick > setback.began + 1 else ():
                self._rewind(setback.began)
                yield partial(pursuit.cross, passage, 0.0, early)
        goals = [self._stand_after(past, each * trail.contact) for each in ONWARD]
        latest = setback.began - setback.intent.stalled
        earliest = latest - ticks(REWINDS[0])
        for wait in self._waits():
            for goal, tick in itertools.product(dict.fromkeys(goals), (latest, earliest)):
                is_fast = (
                    math.hypot(*trail.states[goal].input_velocity)
                    > trail.settings.walk_speed + SLACK
                )
                for hurries in (True, False) if is_fast else (False,):
                    self._rewind(tick)
                    yield partial(self._rejoin, goal, wait, hurries)
        if past >= trail.end or math.dist(setback.position, trail.positions[-1]) < trail.distance:
            for tick in (latest, earliest):
                self._rewind(tick)
                yield self._stay
        for goal in dict.fromkeys([goals[1], self._stand_after(past, math.inf)]):
            self._rewind(earliest)
            self._wait_for(goal, 0.0, True)
            commands = yield from self._search(goal)
            for wait in self._waits() if commands else ():
                self._rewind(earliest)
                yield partial(self._rejoin, goal, wait, False, commands)

    def _waits(self) -> Iterator[float]:
        """Going later is no use unless the level moves, or the leader was in the way."""
        for wait in WAITS:
            if not wait or self._has_met_leader or self._trail.world.is_timed:
                yield wait

    def _stand_after(self, station: float, further: float) -> int:
        """A tick on which the leader was on the ground, past a station and further if it may be."""
        trail = self._trail
        ticks = np.flatnonzero(trail.is_running)
        stations = np.array(trail.stations)[ticks]
        allowed = np.flatnonzero(stations >= station)
        misses = abs(stations[allowed] - min(station + further, trail.end))
        misses += trail.distance * (stations[allowed] > trail.end)
        return int(ticks[allowed[misses.argmin()]]) if len(allowed) else trail.last

    def _stay(self) -> bool:
        """It is as near to its end as it can get."""
        station = self._pursuit.intent.station
        self._pursuit.intent = Intent(station, len(self._trail.passages), has_ended=True)
        return self._steering.come_to_rest(may_fall=False)

    def _wait_for(self, goal: int, wait: float, must_rest: bool) -> None:
        """Until the leader will be far enough past a place by the time that it can be there."""
        trail, steering, now = self._trail, self._steering, self._pursuit.now
        due = int(np.searchsorted(trail.targets, min(trail.stations[goal], trail.end)))
        away = math.dist(steering.state.position, trail.positions[goal])
        early = due - now - steering.ticks(away / trail.settings.top_speed + REACTION)
        if must_rest or wait or early > 0:
            steering.come_to_rest()
            steering.wait(max(early, 0) / self._trace.tick_rate + wait)

    def _rejoin(
        self, goal: int, wait: float, hurries: bool, commands: list[Command] | None = None
    ) -> bool:
        trail, steering, station = self._trail, self._steering, self._trail.stations[goal]
        place, onward = self._on_trail(station), station + trail.contact
        if not (steering.state.grounded or commands):  # As when it starts in water.
            way = steering.way_to(trail.positions[goal])[:2]
            steer_in_air(steering, way, ("jump", *steering.grab))
        self._wait_for(goal, wait, commands is not None)
        for command in commands or ():
            steering.play(command)
        if commands:
            is_there = math.dist(steering.state.position, place(steering.controller.frame)) < 1
        elif hurries:
            is_there = rush(steering, place)
        else:
            is_there = approach(
                steering, place, self._on_trail(onward) if onward < trail.end else None
            )
        self._pursuit.intent = self._pursuit.joining(goal)
        return is_there

    def _search(self, goal: int) -> Work[list[Command] | None]:
        steering, controller = self._steering, self._steering.controller
        if not is_at_rest(steering.state):
            return None
        start = Start.from_state(steering.state.copy())
        terms = Terms(steering.settings, start, checked_moves(None), controller.frame)
        target = Goal(Point(self._trail.place(goal, self._pursuit.now)))
        search = find_route(controller.world, terms, target)
        try:
            while True:
                steering.spend(PLANNING)
                yield next(search)
        except StopIteration as done:
            found: Finding = done.value
            self._why_not = "" if found.trace else found.why_not
            return found.trace.commands if found.trace else None
