"""Run a trace's inputs again, and say where and why the new run parts from the old."""

import dataclasses
import math
from typing import NamedTuple

from ..collision.results import DOWN
from ..collision.world import World
from .body import Body, Surface
from .commands import Call, Command
from .controller import Controller
from .editing import at_rate
from .settings import DECLARATIONS, Settings
from .state import State
from .trace import Start, Trace

APART = 1e-3


def rerun(
    trace: Trace, world: World, settings: Settings, commands: list[Command] | None = None
) -> Trace:
    """The same start and inputs, or these commands instead, in a world and with some settings."""
    controller = Controller(world, settings, _start_for(trace, world, settings), trace.frame)
    for command in at_rate(
        trace.commands if commands is None else commands, trace.tick_rate, settings.tick_rate
    ):
        if command.calls:
            command = command._replace(
                calls=tuple(_fitting(call, settings) for call in command.calls)
            )
        controller.tick(command)
    return controller.trace


def _fitting(call: Call, settings: Settings) -> Call:
    if call.name != "set_height":
        return call
    return Call(call.name, (max(call.arguments[0], 2 * settings.radius), *call.arguments[1:]))


def _start_for(trace: Trace, world: World, settings: Settings) -> Start:
    """A state is no use to another size of body, inside something, or on a ledge that is gone."""
    start, old = trace.start, trace.settings
    if start.state is None:
        return start
    is_same_body = (old.radius, old.height) == (settings.radius, settings.height)
    body = Body.of(settings, world.at(trace.frame), start.state.height)
    state = _with_movers_found(start.state, body, world)
    held, (x, y, z) = state.held, state.held.stand
    top = body.level.ray((x, y, z + APART), DOWN, 2 * APART) if held.clearance else None
    has_ledge = not held.clearance or (top is not None and top.owner.mover == held.mover)
    if is_same_body and has_ledge and body.obstacle(start.position) is None:
        return start._replace(state=state)
    return Start(start.position, start.heading, None, state.crouched)


def _with_movers_found(state: State, body: Body, world: World) -> State:
    """A state knows its platform by name. If that has been changed, find it by its place."""
    if not state.platform or state.platform in world.mover_numbers:
        return state
    x, y, z = state.held.stand if state.held.clearance else state.position
    height = 2 * body.radius if state.held.clearance else body.height
    contacts = body.level.contacts(x, y, z, body.radius, height, APART)
    mover = contacts[-1].owner.mover if contacts else ""
    return dataclasses.replace(
        state,
        platform=mover,
        held=state.held._replace(mover=mover) if state.held.clearance else state.held,
        safe_platform=mover if state.safe_platform == state.platform else state.safe_platform,
    )


class Parting(NamedTuple):
    tick: int
    """Of the new run."""
    cause: str
    object: str | None = None


def parting(old: Trace, new: Trace) -> Parting | None:
    """The first tick on which two runs are over a millimetre apart."""
    common = math.gcd(old.tick_rate, new.tick_rate)
    old_ticks = range(0, len(old.states), old.tick_rate // common)
    for old_tick, tick in zip(
        old_ticks, range(0, len(new.states), new.tick_rate // common), strict=False
    ):
        if math.dist(old.states[old_tick].position, new.states[tick].position) > APART:
            return Parting(tick, *_cause(old, old_tick, new, tick))
    return None


def _cause(old: Trace, old_tick: int, new: Trace, tick: int) -> tuple[str, str | None]:
    before, now = _touched(old, old_tick), _touched(new, tick)
    names = [field.name for field in dataclasses.fields(Settings)]
    changed = [
        DECLARATIONS[name].label
        for name in names
        if getattr(old.settings, name) != getattr(new.settings, name)
    ]
    # With other settings, a contact that comes or goes is as likely an effect as a cause.
    if met := [
        touch
        for touch in now
        if touch not in before and not (changed and touch[0] == Surface.GROUND)
    ]:
        return f'"{met[-1][1]}" is in the way', met[-1][1]
    if changed:
        return f"{', '.join(changed)} changed", None
    if gone := [touch for touch in before if touch not in now]:
        return f'"{gone[-1][1]}" is no longer there', gone[-1][1]
    if now:
        return f'"{now[-1][1]}" has moved or changed', now[-1][1]
    return "the level has changed", None


def _touched(trace: Trace, tick: int) -> list[tuple[Surface, str]]:
    touches = [(surface, contact.owner.name) for surface, contact in trace.touches[tick]]
    crushers = [event.object for event in trace.events if event.tick == tick and event.object]
    return touches + [(Surface.WALL, name) for name in crushers]
