"""The ways to spread a burst of acceleration over more ticks, as paths.

Over a window that holds the burst, the velocity is replaced by one smooth blend from its first
value to its last, so the taps and the tremor in there go too. A window that is centred on a lone
burst ends on the old run. Any other ends beside it. That offset is taken up by a smooth bump of
velocity, over the window and perhaps some of the run round it. The window may also stand for
fewer old ticks than it has, which delays all that follows.

Many windows are tried, since a landing, a jump or a wall may leave room on only one side.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.vectors import Floats, Integers
from .beats import SHORTEST_STOP, STILL_SPEED, STOP, stretches_of
from .bursts import Burst
from .legs import path_along
from .open_ends import GENTLE_SWERVE, has_room
from .plans import Plan
from .timing import SHORTEST_WAIT

PLACES = 7
"""How many ticks are tried for each end of a window, besides those that fit best."""
MARGINS = (0.0, 0.5, 2.0)
"""In seconds: how much of the run on each side of a window may take up its offset."""
HURRY = 1.15
"""Times the speed that was played. Sooner than go faster than this, it is late."""
NEARLY = 1.5
"""Times the least roughness. Among the runs within this, the one that changes least is best."""


class EasedRun(NamedTuple):
    """Its arrays have a row for each state."""

    olds: Floats
    """The old tick that it stands for."""
    points: Floats
    velocities: Floats
    window: slice
    is_open: bool
    """It ends beside the old run, on a stop or on the take's end, which goes along."""
    roughness: float
    """The sum of the squares of its accelerations, as a part of the old run's."""
    change: tuple[float, ...]
    """Whether it is late, how far it reaches past the window, its offset, and its delay."""

    def is_kept_to(self, velocities: Floats) -> bool:
        """Whether the window is about as gentle with these velocities, which it had when played."""
        planned, played = (_squares(each[self.window]) for each in (self.velocities, velocities))
        return bool(
            played.sum() < NEARLY * planned.sum() and played.max() < 2 * NEARLY * planned.max()
        )

    @property
    def part(self) -> range:
        return range(round(self.olds[0]), round(self.olds[-1]))


class Easer:
    """Its ticks count from the start of the ground that the burst is on."""

    def __init__(self, plan: Plan, burst: Burst) -> None:
        trace, ground = plan.source.trace, burst.ground
        states = trace.states[ground.start : ground.stop + 1]
        self._plan, self._origin, self._rate = plan, ground.start, trace.tick_rate
        self._burst = range(burst.ticks.start - ground.start, burst.ticks.stop - ground.start)
        self._points = path_along(trace, ground)
        self._velocities = np.array([state.input_velocity for state in states])
        self._speeds = np.hypot(*self._velocities.T)
        self._tops = np.array([plan.settings.gait_speed(("sprint",), s.crouched) for s in states])
        self._run, self._room = self._surroundings()

    @property
    def is_too_fast(self) -> bool:
        """For the input to have any say in how it slows down."""
        ticks = slice(self._burst.start + 1, self._burst.stop + 1)
        return bool((self._speeds[ticks] > self._tops[ticks] + STILL_SPEED).any())

    def _surroundings(self) -> tuple[range, range]:
        """The run that the burst is in, and the same with what the waits beside it can spare."""
        burst, last, is_still = self._burst, len(self._speeds) - 1, self._speeds < STILL_SPEED
        waits = [
            range(each.start, each.stop - 1)
            for each in stretches_of(range(last + 1), is_still.__getitem__)
            if len(each) > SHORTEST_STOP * self._rate or each.start == 0 or each.stop > last
        ]
        before = next((each for each in reversed(waits) if each.start <= burst.start), range(0))
        after = next((each for each in waits if each.stop >= burst.stop), range(last, last))
        # A wait stays a wait, and what is done in it, such as a crouch, is still done at rest.
        kept = math.ceil(SHORTEST_WAIT * self._rate)
        done = [each.tick - self._origin for each in self._plan.source.beats if each.type != STOP]
        first = max([before.start + kept * (before.start > 0), *(n for n in done if n in before)])
        stop = min([after.stop - kept * (after.stop < last), *(n for n in done if n in after)])
        run = range(min(before.stop, burst.start), max(after.start, burst.stop))
        return run, range(min(first, run.start), max(stop, run.stop))

    def runs(self, count: int) -> list[EasedRun]:
        """Those in which the burst takes so many ticks and is gentler, the best first."""
        weights = _blend(len(self._burst), count)
        found = [
            run
            for first, last in self._windows(count)
            for span, is_open in self._spans(first, last)
            if (run := self._eased(range(first, last), weights, span, is_open))
        ]
        least = {
            kind: min(run.roughness for run in found if run.is_open == kind)
            for kind in {run.is_open for run in found}
        }

        def order(run: EasedRun) -> tuple[float, ...]:
            is_rough = run.roughness > NEARLY * least[run.is_open]
            return run.is_open, run.roughness * is_rough, *run.change

        return sorted(found, key=order)

    def _windows(self, count: int) -> list[tuple[int, int]]:
        """The old ticks of their ends. Those that end nearest to the old run are among them."""
        burst, room = self._burst, self._room
        firsts = np.arange(max(room.start, burst.stop - count), burst.start + 1)
        on_time = firsts[firsts + count <= room.stop]
        centred = on_time[np.argsort(self._misses(on_time, on_time + count, count), kind="stable")]
        windows = [(first, first + count) for first in centred[:1].tolist()]
        for first in _some(firsts):
            lasts = np.arange(burst.stop, min(room.stop, first + count) + 1)
            misses = self._misses(first, lasts, count)
            best = int(lasts[np.flatnonzero(misses <= misses.min() + 1e-6)[-1]])
            windows += [(first, last) for last in (best, *_some(lasts))]
        return list(dict.fromkeys(windows))

    def _misses(self, firsts: Integers | int, lasts: Integers, count: int) -> Floats:
        covered = (self._velocities[firsts] + self._velocities[lasts]) / 2 * count / self._rate
        return np.asarray(np.hypot(*(self._points[lasts] - self._points[firsts] - covered).T))

    def _spans(self, first: int, last: int) -> Iterator[tuple[range, bool]]:
        """The old ticks that change with a window, and whether they end beside the old run."""
        run, margins = self._run, (round(seconds * self._rate) for seconds in MARGINS)
        spans = (
            range(min(first, max(first - each, run.start)), max(last, min(last + each, run.stop)))
            for each in margins
        )
        yield from zip(dict.fromkeys(spans), itertools.repeat(False))
        final = len(self._speeds) - 1
        is_at_end = self._origin + final == len(self._plan.source.trace.commands)
        is_last_run = is_at_end and self._speeds[run.stop + 1 :].max(initial=0) < STILL_SPEED
        has_stopped = self._speeds[last] < STILL_SPEED
        if is_last_run and (has_stopped or run.stop == final):
            if not self._plan.goals[-1].is_pinned:
                yield range(first, final), True
        elif has_stopped and last < final:
            yield range(first, last), True

    def _eased(self, window: range, weights: Floats, span: range, is_open: bool) -> EasedRun | None:
        count, old = len(weights) - 1, self._velocities
        before, after = np.arange(span.start, window.start), np.arange(window.stop, span.stop) + 1
        inside = slice(len(before), len(before) + count + 1)
        olds = np.concatenate([before, np.linspace(window.start, window.stop, count + 1), after])
        blend = old[window.start] + np.outer(weights, old[window.stop] - old[window.start])
        points = self._points[window.start] + self._travelled(blend)
        miss = self._points[window.stop] - points[-1]
        points = np.concatenate([self._points[before], points, self._points[after] - miss])
        bump = np.zeros((len(olds), 2))
        if not is_open:
            shape = np.sin(np.linspace(0, math.pi, len(olds))) ** 2
            bump = np.outer(shape / shape.sum(), miss * self._rate)
        elif not self._can_end_off(span, math.hypot(*miss)):
            return None
        # Rounding must leave no input at a stop, or the character would turn to face it.
        velocities = np.round(np.concatenate([old[before], blend, old[after]]) + bump, 9)

        played, speeds = slice(span.start, span.stop + 1), np.hypot(*velocities.T)
        states = np.append(span.start, olds[:-1] + 1 + 1e-6).astype(int)
        # Over its top speed, as after a dash, it brakes at its full rate whatever the input is.
        tops = np.maximum(self._tops, self._speeds)[states]
        tops[inside][1:] = self._tops[states[inside][1:]]
        if (speeds > np.minimum(tops, HURRY * self._speeds[played].max()) + STILL_SPEED).any():
            return None
        changes, were = np.diff(bump, axis=0), _squares(old[window.start : window.stop + 1])
        changes[inside.start : inside.stop - 1] += np.diff(blend, axis=0)
        # The two are added apart, or a wide bump could do the blend's work in more than its time.
        roughness = float((_squares(blend).sum() + _squares(bump).sum()) / were.sum())
        is_gentler = roughness < 1 and (changes**2).sum(axis=1).max() <= HURRY * were.max()
        if not is_gentler or _turned(velocities) > _turned(old[played]) + 2 * GENTLE_SWERVE:
            return None
        delay = count - len(window)
        change = delay > 0, len(span) - len(window), round(math.hypot(*miss), 3), delay
        points += self._travelled(bump)
        return EasedRun(olds + self._origin, points, velocities, inside, is_open, roughness, change)

    def _travelled(self, velocities: Floats) -> Floats:
        """By each state. A small change is over early in its tick, unless the character eases."""
        settings, changes = self._plan.settings, np.diff(velocities, axis=0, prepend=velocities[:1])
        lasts = np.hypot(*changes.T)[:, None] * self._rate / (settings.least_acceleration or 1)
        steps = velocities - changes * (1.0 if settings.easing else np.minimum(lasts, 1.0)) / 2
        return np.asarray((steps.cumsum(axis=0) - steps[0]) / self._rate)

    def _can_end_off(self, span: range, distance: float) -> bool:
        """After a stop that has moved, the next run must have room to come back."""
        plan, tick = self._plan, self._origin + span.stop
        leg = next((leg for leg in plan.legs if leg.end > tick), None)
        return leg is None or (leg.run.start >= tick and has_room(plan, leg, distance))


def _some(ticks: Integers) -> list[int]:
    return list(ticks[np.linspace(0, len(ticks) - 1, PLACES).round().astype(int)].tolist())


def _blend(old: int, new: int) -> Floats:
    """Weights from 0 to 1, whose rate is a steady one for `old` ticks, smoothed out over `new`."""
    ticks = np.arange(1, new - old + 2)
    bell = np.concatenate([np.zeros(old), (ticks * ticks[::-1]).cumsum()])
    bell = np.append(bell, np.full(old - 1, bell[-1]))
    weights = np.append(0, (bell[old:] - bell[:-old]).cumsum())
    return np.asarray(weights / weights[-1])


def _squares(velocities: Floats) -> Floats:
    """Of each change."""
    return np.asarray((np.diff(velocities, axis=0) ** 2).sum(axis=1))


def _turned(velocities: Floats) -> float:
    """In degrees, to either side."""
    x, y = velocities[np.hypot(*velocities.T) >= STILL_SPEED].T
    return float(np.degrees(np.abs(np.diff(np.unwrap(np.arctan2(y, x)))).sum()))
