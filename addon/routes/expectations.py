"""What a route says must happen, and whether it did."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..collision.world import World
from ..core.vectors import Vec3
from ..kinematics.capsule import Surface
from ..simulation.trace import Trace
from .targets import Point, Target, barrier

PROVED, SEARCHED, UNSURE, VACUOUS = "proved", "searched", "could not tell", "shows nothing"
"""What the answer to a question rests on. One that is unsure has failed."""


@dataclass(frozen=True)
class Verdict:
    name: str
    passed: bool
    detail: str
    tick: int
    """Where to look: the tick at which it was met, or at which it went wrong."""
    trace: Trace | None = None
    """The way that a search found. `tick` is then of this."""
    places: Sequence[Vec3] = ()
    """Only for a question: the place to look at, then others that are wrong, or else reached."""
    basis: str = ""
    """Only for a question: `PROVED`, `SEARCHED`, `UNSURE` or `VACUOUS`."""

    def __str__(self) -> str:
        return f"{'ok    ' if self.passed else 'FAILED'} {self.name}: {self.detail}"


class Expectation(Protocol):
    def judge(self, trace: Trace, world: World) -> Verdict: ...


@dataclass(frozen=True)
class Reach:
    target: Target
    within: float
    before: float | None

    def judge(self, trace: Trace, world: World) -> Verdict:
        name = f"reach {self.target.name} within {self.within:g} m{deadline(self.before)}"
        nearest, nearest_tick, wall, radius = math.inf, 0, None, trace.settings.radius
        for tick, state in enumerate(trace.states):
            frame, found = trace.frame_of(tick, world.frame_rate), None
            distance = self.target.measure(state, radius, frame)[0]
            if distance <= self.within:
                found = barrier(world.at(frame), self.target, state, radius, frame)
                if found is None:
                    return _reached(name, tick, trace, self.before)
            if distance < nearest - 1e-6:
                nearest, nearest_tick, wall = distance, tick, found
        detail = f"came no nearer than {nearest:.2f} m, at {nearest_tick / trace.tick_rate:.2f} s"
        return Verdict(name, False, detail + _behind(wall), nearest_tick)


@dataclass(frozen=True)
class EndAt:
    """For a take with no goal: where it ended itself."""

    position: Vec3
    within: float

    def judge(self, trace: Trace, world: World) -> Verdict:
        tick, state, (x, y, z) = len(trace.commands), trace.states[-1], self.position
        away, radius, wall = math.dist(state.position, self.position), trace.settings.radius, None
        if away <= self.within:
            frame = trace.frame_of(tick, world.frame_rate)
            wall = barrier(world.at(frame), Point((x, y, z + radius)), state, radius, frame)
        name = f"end within {self.within:g} m of where the take does"
        detail = f"ended {away:.2f} m away{_behind(wall)}"
        return Verdict(name, away <= self.within and wall is None, detail, tick)


def _behind(wall: str | None) -> str:
    return "" if wall is None else f', with "{wall}" between'


@dataclass(frozen=True)
class StandOn:
    """For a goal that is a platform, which a fall past its side would otherwise reach."""

    name: str
    parts: frozenset[str]
    before: float | None
    tick: int = 0
    """The last on which the take itself stood on it."""

    def judge(self, trace: Trace, world: World) -> Verdict:
        name = f'stand on "{self.name}"{deadline(self.before)}'
        if ticks := self.ticks_on(trace):
            return _reached(name, ticks[0], trace, self.before)
        return Verdict(name, False, "it never did", len(trace.commands))

    def ticks_on(self, trace: Trace) -> list[int]:
        return [
            tick
            for tick, touches in enumerate(trace.touches)
            if any(each.surface == Surface.GROUND and each.object in self.parts for each in touches)
        ]


def deadline(before: float | None) -> str:
    return "" if before is None else f" before {before:g} s"


def _reached(name: str, tick: int, trace: Trace, before: float | None) -> Verdict:
    time = tick / trace.tick_rate
    return Verdict(name, before is None or time <= before, f"reached at {time:.2f} s", tick)


@dataclass(frozen=True)
class Happens:
    event: str
    count: int | None
    """Exactly this many times. None is at least once."""

    def judge(self, trace: Trace, world: World) -> Verdict:
        ticks = [event.tick for event in trace.events if event.type == self.event]
        if self.count is None:
            name, passed = f"event {self.event}", bool(ticks)
        else:
            name = (
                f"event {self.event} {_times(self.count)}" if self.count else f"never {self.event}"
            )
            passed = len(ticks) == self.count
        if not ticks:
            return Verdict(name, passed, "it never happened", len(trace.commands))
        detail = f"it happened {_times(len(ticks))}, first at {ticks[0] / trace.tick_rate:.2f} s"
        return Verdict(name, passed, detail, ticks[min(self.count or 0, len(ticks) - 1)])


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
