"""The commands of a move that is slowed or hurried. `simulation/time_scale.py` plays them."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..core.vectors import Floats
from ..simulation import time_scale
from ..simulation.commands import Call, Command, rounded_move, shared_buttons
from ..simulation.controller import Controller
from ..simulation.time_scale import Stretch
from ..simulation.trace import Event, Start, Trace

OVERLAP = 1e-6
"""In seconds. Two ticks that share less than this only meet."""
LONGEST_GROWTH = 8
"""A move that has become this many times as long is taken to have no end."""
SAME_MOVE = 1.0
"""In seconds. A move that is further than this from an old one, in time and in place, is new."""

Charge = Callable[[Controller], None]
"""Counts a tick that was played only to measure something."""


def stretch_of(command: Command) -> Stretch | None:
    calls = (call for call in command.calls if call.name == time_scale.CALL.name)
    return next((Stretch(*call.arguments) for call in calls), None)


def with_stretch(command: Command, stretch: Stretch | None) -> Command:
    calls = [call for call in command.calls if call.name != time_scale.CALL.name]
    calls += [Call(time_scale.CALL.name, stretch.arguments)] if stretch else []
    return command._replace(calls=tuple(calls))


def clock_of(stretch: Stretch | None, count: int, tick_rate: int) -> Floats:
    """The move's natural time at the start of each of its ticks, and at its end."""
    times = np.arange(count + 1) / tick_rate
    return np.array([stretch.natural_time(time) for time in times.tolist()]) if stretch else times


def resampled(commands: Sequence[Command], old: Floats, new: Floats) -> list[Command]:
    """From one clock to another, with no stretch. No press and no other call is lost."""
    firsts = np.searchsorted(old[1:-1], new[:-1] + OVERLAP).tolist()
    lasts = np.searchsorted(old[1:-1], new[1:] - OVERLAP).tolist()
    result, sent = [], 0
    for first, last, start, end in zip(firsts, lasts, new, new[1:], strict=False):
        covered = commands[first : max(first, last) + 1]
        wish = covered[0].wish_direction
        if any(each.wish_direction != wish for each in covered):
            # The mean goes as far as the inputs did, on a ladder for one.
            weights = np.diff(np.clip(old[first : last + 2], start, end)) / (end - start)
            means = (weights[:, None] * [each.wish_direction for each in covered]).sum(axis=0)
            wish = rounded_move(*means.tolist())
        buttons = shared_buttons(*sorted({name for each in covered for name in each.buttons}))
        calls = tuple(call for each in commands[sent : last + 1] for call in each.calls)
        result.append(with_stretch(Command(wish, buttons, calls), None))
        sent = max(sent, last + 1)
    return result


def keeping_lengths(
    commands: Iterator[Command], old: Trace, ticks: range, controller: Controller, charge: Charge
) -> Iterator[Command]:
    """For new inputs in place of some old ticks. A move that was given a length keeps it.

    Its natural length changes with its speed, the level and the settings. So it is played once
    at its own pace, to measure that.
    """
    starts = (tick for tick in ticks if old.commands[tick].calls and stretch_of(old.commands[tick]))
    for command in commands:
        stretch = stretch_of(command) if command.calls else None
        if stretch and (tick := next(starts, None)) is not None:
            command = with_stretch(command, _measured(stretch, old, tick, controller, charge))
        yield command


def _measured(
    stretch: Stretch, old: Trace, tick: int, controller: Controller, charge: Charge
) -> Stretch:
    mode, rate = controller.context.mode, controller.trace.tick_rate
    count = round(stretch.seconds * old.tick_rate)
    is_cut_off = tick + count >= len(old.states) or time_scale.is_scaled(old.states[tick + count])
    if is_cut_off or not mode:
        return stretch
    usual = math.ceil(stretch.natural * rate - OVERLAP)
    clocks = clock_of(stretch, count, old.tick_rate), clock_of(None, usual, rate)
    plain, start = (
        resampled(old.commands[tick : tick + count], *clocks),
        Start.from_state(controller.state),
    )
    trial = Controller(
        controller.world, controller.trace.settings, start, controller.frame, is_traced=False
    )
    for done in range(LONGEST_GROWTH * usual):
        trial.tick(plain[min(done, usual - 1)])
        charge(trial)
        restarts = done == usual - 1 and old.states[tick + count].activity == mode.name
        if trial.context.mode is not mode or restarts:
            seconds = round(stretch.seconds * rate) / rate
            return stretch._replace(natural=(done + 1) / rate, seconds=seconds)
    return stretch


class GivenLengths:
    """The lengths that a trace's moves were given, for playing its inputs again.

    A length belongs to a move and not to a tick, since the move may now begin sooner or later.
    """

    def __init__(self, old: Trace) -> None:
        self._old = old
        events = {event.tick: event for event in old.legend.beats_among(old.events)}
        self._stretches = {
            tick: stretch
            for tick in events
            if tick < len(old.commands) and (stretch := stretch_of(old.commands[tick]))
        }
        types = {events[tick].type for tick in self._stretches}
        self._to_come = [event for event in events.values() if event.type in types]
        """The old moves of those kinds that have not been made again yet."""

    def taken_off(self, commands: Sequence[Command]) -> list[Command]:
        """From commands that are on the old ticks."""
        return [
            with_stretch(command, None) if tick in self._stretches else command
            for tick, command in enumerate(commands)
        ]

    def put_on(self, controller: Controller, commands: Sequence[Command]) -> Command:
        """The next of the commands, with a length if the last tick began a move that had one."""
        now = len(controller.trace.commands)
        event = self._old_move(controller) if self._to_come and controller.context.mode else None
        if event is None or not (stretch := self._stretches.get(event.tick)):
            return commands[now]
        if not self._lasts_as_before(controller, commands, stretch, event.tick):
            stretch = _measured(stretch, self._old, event.tick, controller, lambda _: None)
        return with_stretch(commands[now], stretch)

    def _old_move(self, controller: Controller) -> Event | None:
        """The one that the last tick has made again, if any."""
        trace, old, state = controller.trace, self._old, controller.state
        now = len(trace.commands)
        types = {event.type for event in trace.events_in(now, now + 1)}

        def gaps(event: Event) -> tuple[float, float]:
            away = math.dist(old.states[event.tick].position, state.position)
            late = now / trace.tick_rate - event.tick / old.tick_rate
            return abs(late), away / (old.settings.top_speed or 1)

        alike = (
            event
            for event in self._to_come
            if event.type in types
            and old.states[event.tick].activity == state.activity
            and min(gaps(event)) < SAME_MOVE
        )
        if found := min(alike, key=lambda event: sum(gaps(event)), default=None):
            self._to_come.remove(found)
        return found

    def _lasts_as_before(
        self, controller: Controller, commands: Sequence[Command], stretch: Stretch, tick: int
    ) -> bool:
        """With the call as it is stored, which a trace needs in order to replay exactly."""
        now, old = len(controller.trace.commands), self._old
        if controller.trace.tick_rate != old.tick_rate:
            return False
        is_same = True
        for count in range(min(len(commands) - now, len(old.commands) - tick)):
            command = commands[now + count]
            controller.tick(command if count else with_stretch(command, stretch))
            goes_on = time_scale.is_scaled(old.states[tick + count + 1])
            is_same = time_scale.is_scaled(controller.state) == goes_on
            if not (is_same and goes_on):
                break
        controller.rewind(now)
        return is_same
