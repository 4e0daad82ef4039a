"""What is asked of the solver: a take's legs, and a goal for the end of each."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..collision.world import World
from ..core.vectors import Floats, Place, Vec3, fixed
from ..simulation.settings import Settings
from ..simulation.trace import Start, Trace
from .anchors import Anchors
from .beats import END, INVOLUNTARY, WAYPOINT, Beat, beats_of
from .legs import Leg, cut, legs_of, split

LOOSE = 0.08
"""The weight of a place that follows from others, and so may be off by half a metre."""


class Goal(NamedTuple):
    place: Place
    weight: float = 1.0
    is_changed: bool = False
    """The old inputs need not even be tried."""
    is_asked: bool = False
    """The user put it there."""
    frame: float | None = None
    """One that it must be on."""
    is_pinned: bool = False
    """An earlier note gave it its frame."""
    delay: int = 0
    """Ticks by which it, and all that follows, should be later."""
    hold: int = 0
    """The same, but spent in waiting."""
    rise: float | None = None
    """Of the jump that starts there."""
    stops: bool = False
    """It comes to rest there, though the old run did not."""
    lands: bool = False
    """It comes down there, though the old take was cut off in the air."""
    name: str = ""
    """For messages, if that is not its beat's."""


class Splice(NamedTuple):
    """The ticks of a take that a note has replaced with more or fewer."""

    first: int
    old_stop: int
    new_stop: int

    def old_tick(self, tick: float) -> float:
        done = min(max((tick - self.first) / (self.new_stop - self.first), 0.0), 1.0)
        return tick - done * (self.new_stop - self.old_stop)


@dataclass(frozen=True)
class Source:
    """A take in today's level. One serves every update of a drag."""

    trace: Trace
    world: World
    is_in_place: bool = True
    """The take replays as it is, so an edit can start in the middle."""
    pins: frozenset[int] = frozenset()
    """The ticks of the beats that notes have put on a frame."""
    note: str = ""
    """What was done to the take to make it fit."""
    splice: Splice | None = None
    """With one, the trace is only what the take should do from there on: see `splicing.py`."""
    has_open_start: bool = False
    """Nothing in the shot leads up to its start: see `open_ends.py`."""

    def old_frame(self, tick: float) -> float:
        """The frame that a tick was on before any splice."""
        then = self.splice.old_tick(tick) if self.splice else tick
        return self.trace.frame_of(then, self.world.frame_rate)

    @functools.cached_property
    def beats(self) -> list[Beat]:
        return beats_of(self.trace, self.world.frame_rate)

    @functools.cached_property
    def legs(self) -> list[Leg]:
        whole = legs_of(self.trace, self.beats)
        return [part for leg in whole for part in split(self.trace, leg, self.world.frame_rate)]

    @functools.cached_property
    def anchors(self) -> Anchors:
        return Anchors(self.trace, self.world, self.is_in_place, self.old_frame)

    @functools.cached_property
    def path(self) -> Floats:
        return np.array([state.position for state in self.trace.states])

    def goal(self, beat: Beat) -> Goal:
        """To do as it did."""
        state = self.trace.states[beat.tick]
        is_held = state.grounded or (self.is_in_place and beat.type != END)
        is_free = beat.type in INVOLUNTARY or not is_held
        is_pinned = beat.tick in self.pins and beat.type != WAYPOINT
        return Goal(self._anchor(beat.tick), LOOSE if is_free else 1.0, is_pinned=is_pinned)

    def _anchor(self, tick: int) -> Place:
        return lambda frame: self.anchors.of(tick)(frame)  # Most are never asked for.

    def plan(self) -> "Plan":
        trace, goals = self.trace, [self.goal(leg.beat) for leg in self.legs]
        return Plan(self, trace.settings, trace.start, trace.frame, list(self.legs), goals)


@dataclass
class Plan:
    source: Source
    settings: Settings
    start: Start
    frame: float
    legs: list[Leg]
    goals: list[Goal]
    followers: list[Beat] = dataclasses.field(default_factory=list)
    """The beats that move along with the one that was asked for."""
    keeps_pins: bool = False
    leeway: float = 0.0
    """In metres: how far off a beat may be left, sooner than be refused."""

    def tick_on(self, frame: float) -> int:
        return round((frame - self.frame) / self.source.world.frame_rate * self.settings.tick_rate)

    def frame_of(self, tick: float) -> float:
        return self.frame + tick / self.settings.tick_rate * self.source.world.frame_rate

    def change(self, index: int, **values: object) -> None:
        self.goals[index] = self.goals[index]._replace(is_changed=True, **values)  # type: ignore[arg-type]

    def pin(self, index: int, position: Vec3) -> None:
        self.change(index, place=fixed(position), weight=1.0, is_asked=True)

    def add_waypoint(self, index: int, tick: int) -> None:
        """The leg of that index then ends on that tick."""
        source = self.source
        self.legs[index : index + 1] = cut(
            source.trace, self.legs[index], tick, source.world.frame_rate
        )
        self.goals.insert(index, source.goal(self.legs[index].beat))
