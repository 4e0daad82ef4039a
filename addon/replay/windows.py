"""How hard a run is: for each press, the stretch of time in which it still works."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..collision.world import World
from ..core.errors import TraverseError
from ..core.vectors import Vec3
from ..core.work import Work
from ..kinematics.ground import is_straight_walk
from ..simulation.commands import Command, shared_buttons, tapped_buttons
from ..simulation.controller import Controller
from ..simulation.state import State
from ..simulation.trace import Start, Trace
from .divergence import divergence
from .rerun import rerun

WIDEST = 0.5
"""Seconds to each side. No press is tried further off."""
PLAYABLE = 0.1
"""In seconds: what every press of a way has by default."""
TIGHT = 0.15
"""In seconds. Most players miss a narrower window some of the time."""
RETIMINGS = (0.0, -0.05, 0.05, -0.12, 0.12)
"""In seconds. A player fits the next press of a flight to how the last one went."""
OVERTIME = 3.0
FIRST_STEP = 2
"""In ticks. A short stretch is tried whole at first."""


class Window(NamedTuple):
    type: str
    """Of the event that the press causes."""
    tick: int
    position: Vec3
    early: float
    late: float
    """Seconds by which the press can be off, with the tick that it is on shared between them."""

    @property
    def seconds(self) -> float:
        return self.early + self.late

    @property
    def is_tight(self) -> bool:
        return self.seconds < TIGHT - 1e-9


class _Press(NamedTuple):
    tick: int
    """The number of its command."""
    type: str
    lands: int
    """The first tick after it with the feet on the ground."""


class Purpose(NamedTuple):
    """What a run is for, beyond where it lands. Its tests take a state and a frame."""

    passes_on: int = -1
    """The tick on which it goes by something, such as a coin."""
    is_passing: Callable[[State, float], object] = lambda _state, _frame: False
    is_spoilt: Callable[[State, float], object] = lambda _state, _frame: False


ONLY_LANDING = Purpose()


def windows_in(trace: Trace, world: World) -> Work[list[Window]]:
    """Of a trace that may be older than the level."""
    if left := divergence(trace, rerun(trace, world, trace.settings)):
        raise TraverseError(f"it no longer replays: {left.cause}. Refit it first")
    found = []
    for window in windows_of(trace, world):
        found.append(window)
        yield f"Timing presses: {window.tick / len(trace.commands):.0%}"
    return found


def too_tight(
    seconds: float, trace: Trace, world: World, purpose: Purpose = ONLY_LANDING
) -> Window | None:
    """The first press that has less than some time."""
    windows = windows_of(trace, world, purpose, seconds) if seconds else ()
    return next((each for each in windows if each.seconds < seconds - 1e-9), None)


def tightest(trace: Trace, world: World, purpose: Purpose, last_tick: int) -> float | None:
    """In seconds, of the presses up to a tick. None if there is none."""
    least = math.inf
    for trial in _trials(trace, world, purpose):
        least = min(least, trial.window(least).seconds) if trial.tick <= last_tick else least
    return least if least < math.inf else None


def windows_of(
    trace: Trace, world: World, purpose: Purpose = ONLY_LANDING, enough: float = math.inf
) -> Iterator[Window]:
    """A press works if the same move comes of it, and ends where it can walk to the old landing.

    In a flight that passes something, it works if that is still passed. A window that is
    `enough` is not measured further.
    """
    return (trial.window(enough) for trial in _trials(trace, world, purpose))


def _trials(trace: Trace, world: World, purpose: Purpose) -> Iterator["_Trial"]:
    presses = _presses(trace, purpose.passes_on)
    for press, before, after in zip(presses, [None, *presses], [*presses[1:], None], strict=False):
        then = after if after and after.tick < press.lands else None
        yield _Trial(trace, world, before, press, then, purpose)


def _presses(trace: Trace, passes: int) -> list[_Press]:
    """Of tapped buttons, that did something and came down somewhere or got to a tick."""
    tapped = tapped_buttons()
    states, found, kinds = trace.states, list[_Press](), trace.legend.events
    buffered = math.ceil(trace.settings.jump_buffer * trace.tick_rate) + 1
    for event in (each for each in trace.events if kinds[each.type].at_start):
        ticks = range(event.tick - 1, max(event.tick - 1 - buffered, -1), -1)
        tick = next(
            (n for n in ticks if (trace.commands[n].buttons - states[n].buttons) & tapped), None
        )
        later = range(event.tick, len(states))
        if tick is None or (found and found[-1].tick == tick):
            continue
        is_over = (
            n for n in later if states[n].grounded or states[n].respawns != states[tick].respawns
        )
        lands = next(is_over, len(states) - 1)
        is_down = states[lands].grounded and states[lands].respawns == states[tick].respawns
        if is_down or tick < passes <= lands:
            found.append(_Press(tick, event.type, lands))
    return found


class _Trial:
    def __init__(
        self,
        trace: Trace,
        world: World,
        before: _Press | None,
        press: _Press,
        then: _Press | None,
        purpose: Purpose,
    ) -> None:
        self._purpose, self._is_for_passing = purpose, press.tick < purpose.passes_on <= press.lands
        self._trace, self._world, self._press, self._then = trace, world, press, then
        self.tick, self._before = press.tick, before

    def window(self, enough: float) -> Window:
        trace, press, rate = self._trace, self._press, self._trace.tick_rate
        # Back past the last move, it would be a different manoeuvre.
        landed = (e.tick for e in trace.events if e.tick <= press.tick and e.type == "land")
        floor = max(self._before.tick + 2 if self._before else 0, max(landed, default=0))
        most = math.ceil(WIDEST * rate)
        needed = math.ceil(min(enough * rate - 1e-6, 2 * most + 1)) - 1
        early = self._furthest(-1, room := min(most, press.tick - floor), needed)
        if early == room and trace.states[floor].grounded:
            early = max(early, min(most, room + round(trace.settings.jump_buffer * rate)))
        late = self._furthest(1, most, needed - early)
        seconds = ((ticks + 0.5) / rate for ticks in (early, late))
        return Window(press.type, press.tick, trace.states[press.tick].position, *seconds)

    def _furthest(self, way: int, most: int, needed: int) -> int:
        """In ticks, taking it that all those nearer work too.

        What is `needed` only stops it sooner, so a quick check never disagrees with a whole one.
        """
        works, fails, step = 0, most + 1, FIRST_STEP if most > 3 * FIRST_STEP else most
        while fails - works > 1 and works < needed:
            tried = min(works + step, (works + fails + 1) // 2 if fails <= most else most)
            retimings = RETIMINGS if self._then else RETIMINGS[:1]
            if any(self._works(way * tried, round(by * self._trace.tick_rate)) for by in retimings):
                works, step = tried, 2 * step
            else:
                fails = tried
        return works

    def _shifted(self, commands: list[Command], tick: int, by: int) -> list[Command]:
        """All from a press on comes sooner or later. In waiting, it goes on as it was going."""
        press, earlier = commands[tick], commands[tick - 1].buttons if tick else frozenset[str]()
        wish = commands[tick - 1].wish_direction if tick else press.wish_direction
        waiting = Command(wish, shared_buttons(*sorted(earlier)))
        return [*commands[: max(tick + min(by, 0), 0)], *[waiting] * by, *commands[tick:]]

    def _works(self, by: int, then_by: int) -> bool:
        trace, press = self._trace, self._press
        first = max(press.tick + min(by, 0) - 1, 0)
        commands = trace.commands[first : press.lands]
        if self._then and then_by:
            commands = self._shifted(commands, self._then.tick - first, then_by)
        commands = self._shifted(commands, press.tick - first, by)
        commands += [commands[-1]._replace(calls=())] * round(OVERTIME * trace.tick_rate)
        state, frame = trace.states[first], trace.frame_of(first, self._world.frame_rate)
        controller = Controller(self._world, trace.settings, Start.from_state(state), frame, False)
        state, events, is_made = controller.state, controller.trace.events, False
        for command in commands:
            controller.tick(command)
            is_made = is_made or any(event.type == press.type for event in events)
            if state.respawns != trace.states[first].respawns:
                return False
            if self._purpose.is_spoilt(state, controller.frame):
                return False
            if self._is_for_passing and self._purpose.is_passing(state, controller.frame):
                return True
            if is_made and state.grounded:
                return not self._is_for_passing and self._is_there(controller)
        return False

    def _is_there(self, controller: Controller) -> bool:
        state, old = controller.state, self._trace.states[self._press.lands]
        if old.platform or math.dist(state.position, old.position) < self._trace.settings.radius:
            return state.platform == old.platform
        capsule, snap = controller.context.capsule, self._trace.settings.snap_distance
        return is_straight_walk(capsule, state.footing, old.position, snap)
