"""The commands of a move that is slowed or hurried. `simulation/time_scale.py` plays them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..core.vectors import Floats
from ..simulation import time_scale
from ..simulation.commands import Call, Command, rounded_move, shared_buttons
from ..simulation.controller import Controller
from ..simulation.time_scale import Stretch
from ..simulation.trace import Start, Trace
from .effort import Effort

OVERLAP = 1e-6
"""In seconds. Two ticks that share less than this only meet."""
LONGEST_GROWTH = 8
"""A move that has become this many times as long is taken to have no end."""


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
    commands: Iterator[Command], old: Trace, ticks: range, controller: Controller, effort: Effort
) -> Iterator[Command]:
    """For new inputs in place of some old ticks. A move that was given a length keeps it.

    Its natural length changes with its speed, the level and the settings. So it is played once
    at its own pace, to measure that.
    """
    starts = (tick for tick in ticks if old.commands[tick].calls and stretch_of(old.commands[tick]))
    for command in commands:
        stretch = stretch_of(command) if command.calls else None
        if stretch and (tick := next(starts, None)) is not None:
            command = with_stretch(command, _measured(stretch, old, tick, controller, effort))
        yield command


def _measured(
    stretch: Stretch, old: Trace, tick: int, controller: Controller, effort: Effort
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
        effort.charge(trial)
        restarts = done == usual - 1 and old.states[tick + count].activity == mode.name
        if trial.context.mode is not mode or restarts:
            seconds = round(stretch.seconds * rate) / rate
            return stretch._replace(natural=(done + 1) / rate, seconds=seconds)
    return stretch
