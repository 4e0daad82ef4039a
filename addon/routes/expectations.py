"""What a route says must happen, and whether it did."""

import math
from dataclasses import dataclass

from ..movement.body import Surface
from ..movement.trace import Trace
from .targets import Target


@dataclass(frozen=True)
class Verdict:
    name: str
    passed: bool
    detail: str
    tick: int
    """Where to look: the tick at which it was met, or at which it went wrong."""

    def __str__(self) -> str:
        return f"{'ok    ' if self.passed else 'FAILED'} {self.name}: {self.detail}"


@dataclass(frozen=True)
class Reach:
    target: Target
    within: float
    before: float | None

    def judge(self, trace: Trace, frame_rate: float) -> Verdict:
        name = f"reach {self.target.name} within {self.within:g} m{_deadline(self.before)}"
        nearest, nearest_tick = math.inf, 0
        for tick, state in enumerate(trace.states):
            frame = trace.frame_of(tick, frame_rate)
            distance = self.target.measure(state, trace.settings.radius, frame)[0]
            if distance <= self.within:
                return _reached(name, tick, trace, self.before)
            if distance < nearest - 1e-6:
                nearest, nearest_tick = distance, tick
        detail = f"came no nearer than {nearest:.2f} m, at {nearest_tick / trace.tick_rate:.2f} s"
        return Verdict(name, False, detail, nearest_tick)


@dataclass(frozen=True)
class StandOn:
    """For a goal that is a platform, which a fall past its side would otherwise reach."""

    name: str
    parts: frozenset[str]
    before: float | None

    def judge(self, trace: Trace, frame_rate: float) -> Verdict:
        name = f'stand on "{self.name}"{_deadline(self.before)}'
        for tick, touches in enumerate(trace.touches):
            if any(kind == Surface.GROUND and c.owner.name in self.parts for kind, c in touches):
                return _reached(name, tick, trace, self.before)
        return Verdict(name, False, "it never did", len(trace.commands))


def _deadline(before: float | None) -> str:
    return "" if before is None else f" before {before:g} s"


def _reached(name: str, tick: int, trace: Trace, before: float | None) -> Verdict:
    time = tick / trace.tick_rate
    return Verdict(name, before is None or time <= before, f"reached at {time:.2f} s", tick)


@dataclass(frozen=True)
class Happens:
    event: str
    count: int | None
    """Exactly this many times. None is at least once."""

    def judge(self, trace: Trace, frame_rate: float) -> Verdict:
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


Expectation = Reach | Happens
