"""A trace's inputs as spans that can be moved, and the parts of a trace."""

import dataclasses
import itertools
from typing import NamedTuple

from ..core.errors import TraverseError
from ..core.vectors import STILL, Vec2
from ..simulation import registry
from ..simulation.commands import NO_BUTTONS, Command, button_names
from ..simulation.trace import Start, Trace

MOVE = "move"


class Span(NamedTuple):
    """A press of one button, or a stretch of movement."""

    kind: str
    first: int
    """The number of its first command, which begins at that tick's time."""
    ticks: int

    @property
    def end(self) -> int:
        return self.first + self.ticks


def spans_of(commands: list[Command]) -> list[Span]:
    spans = []
    for kind in (MOVE, *button_names({name for command in commands for name in command.buttons})):
        first = 0
        for is_on, run in itertools.groupby(_is_on(command, kind) for command in commands):
            ticks = sum(1 for _ in run)
            if is_on:
                spans.append(Span(kind, first, ticks))
            first += ticks
    return sorted(spans, key=lambda span: span.first)


def _is_on(command: Command, kind: str) -> bool:
    return command.wish_direction != STILL if kind == MOVE else kind in command.buttons


def fitted(commands: list[Command], span: Span, first: int, ticks: int, most: int) -> Span:
    """The nearest to a wanted place and length at which a span stays apart from its own kind."""
    others = [other for other in spans_of(commands) if other.kind == span.kind and other != span]
    low = max((other.end + 1 for other in others if other.first < span.first), default=0)
    high = min((other.first - 1 for other in others if other.first > span.first), default=most)
    if ticks == span.ticks:
        return span._replace(first=min(max(first, low), high - ticks))
    first = min(max(first, low), high - 1)
    return Span(span.kind, first, min(max(ticks, 1), high - first))


def replaced(commands: list[Command], old: Span, new: Span | None) -> list[Command]:
    """The commands with a span moved, resized or gone. A longer movement goes on as it ended."""
    moves = [command.wish_direction for command in commands[old.first : old.end]]
    result = commands + [Command()] * max(0, (new.end if new else 0) - len(commands))
    for tick in range(old.first, old.end):
        result[tick] = _with_input(result[tick], old.kind, False)
    for offset, tick in enumerate(range(new.first, new.end) if new else ()):
        result[tick] = _with_input(result[tick], old.kind, True, moves[min(offset, len(moves) - 1)])
    return result


def _with_input(command: Command, kind: str, is_on: bool, move: Vec2 = STILL) -> Command:
    if kind == MOVE:
        return command._replace(wish_direction=move)
    return command._replace(buttons=command.buttons | {kind} if is_on else command.buttons - {kind})


def at_rate(commands: list[Command], old_rate: int, new_rate: int) -> list[Command]:
    """The same inputs at another tick rate. No press is lost, however short."""
    if old_rate == new_rate or not commands:
        return commands
    count = max(1, round(len(commands) * new_rate / old_rate))
    middles = (
        min(int((tick + 0.5) * old_rate / new_rate), len(commands) - 1) for tick in range(count)
    )
    result = [commands[middle]._replace(buttons=NO_BUTTONS, calls=()) for middle in middles]

    def scaled(tick: int) -> int:
        return min(round(tick * new_rate / old_rate), count - 1)

    free_from = dict[str, int]()
    for span in spans_of(commands):
        if span.kind != MOVE:
            first = max(scaled(span.first), free_from.get(span.kind, 0))
            end = max(round(span.end * new_rate / old_rate), first + 1)
            free_from[span.kind] = end + 1
            for tick in range(first, min(end, count)):
                result[tick] = _with_input(result[tick], span.kind, True)
    for tick, command in enumerate(commands):
        if command.calls:
            result[scaled(tick)] = result[scaled(tick)]._replace(
                calls=result[scaled(tick)].calls + command.calls
            )
    return result


def part_of(trace: Trace, first: int, last: int, frame_rate: float) -> Trace:
    """The trace from one tick to another, on the frames where that part was."""
    if not 0 <= first <= last < len(trace.states):
        raise TraverseError("that part is not within the take")
    state = trace.states[first]
    events = [
        event._replace(tick=event.tick - first)
        for event in trace.events
        if first < event.tick <= last
    ]
    return dataclasses.replace(
        trace,
        start=Start.from_state(state) if first else trace.start,
        frame=trace.frame_of(first, frame_rate),
        commands=trace.commands[first:last],
        states=trace.states[first : last + 1],
        events=events,
        probes=trace.probes[first : last + 1],
        touches=trace.touches[first : last + 1],
    )


def joined(earlier: Trace, later: Trace) -> Trace:
    """One that goes on from the end of another. It need not replay, since each has its settings."""
    ticks = len(earlier.commands)
    (events, numbers), (more_events, more_numbers) = earlier.legend, later.legend
    legend = registry.Legend({**events, **more_events}, {**numbers, **more_numbers})
    return dataclasses.replace(
        earlier,
        commands=earlier.commands + later.commands,
        states=earlier.states + later.states[1:],
        events=earlier.events + [each._replace(tick=each.tick + ticks) for each in later.events],
        probes=earlier.probes + later.probes[1:],
        touches=earlier.touches + later.touches[1:],
        legend=legend,
    )
