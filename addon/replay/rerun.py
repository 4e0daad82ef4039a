"""Run a trace's inputs again, in a level or with settings that may have changed."""

import dataclasses

from ..collision.world import World, mover_in
from ..core.vectors import DOWN
from ..core.work import quiet_collector
from ..kinematics.capsule import TOUCH, Capsule
from ..simulation import registry
from ..simulation.ability import CallType
from ..simulation.commands import Call, Command, checked_call
from ..simulation.controller import Controller
from ..simulation.settings import Settings
from ..simulation.state import State
from ..simulation.trace import Start, Trace
from .editing import at_rate
from .stretches import GivenLengths


@quiet_collector()
def rerun(
    trace: Trace, world: World, settings: Settings, commands: list[Command] | None = None
) -> Trace:
    """The same start and inputs, or these commands instead, in a world and with some settings."""
    registry.check_installed(trace.settings.abilities)
    controller = Controller(world, settings, start_for(trace, world, settings), trace.frame)
    lengths = GivenLengths(trace)
    inputs = [
        command._replace(calls=tuple(_fitting(call, settings) for call in command.calls))
        if command.calls
        else command
        for command in at_rate(
            lengths.taken_off(trace.commands if commands is None else commands),
            trace.tick_rate,
            settings.tick_rate,
        )
    ]
    for _ in inputs:
        controller.tick(lengths.put_on(controller, inputs))
    return controller.trace


def _fitting(call: Call, settings: Settings) -> Call:
    """A stored call was checked against other settings, and perhaps another form of its ability."""
    kind, arguments = registry.declared(CallType).get(call.name), call.arguments
    if kind and kind.fit and len(arguments) == len(kind.limits):
        arguments = kind.fit(settings, *arguments)
    return checked_call(call.name, list(arguments), settings)


def start_for(trace: Trace, world: World, settings: Settings) -> Start:
    """A state is no use to another size of body, inside something, or without its ledge or move."""
    start, old = trace.start, trace.settings
    if start.state is None:
        return start
    is_same_body = (old.radius, old.height) == (settings.radius, settings.height)
    capsule = Capsule.of(settings, world.at(trace.frame), start.state.height)
    state = _with_movers_found(start.state, capsule)
    can_go_on = state.activity in registry.activities(settings.abilities)
    if state.ledge and not state.is_on_ledge:
        (x, y, z), size = state.ledge.lip, settings.radius
        held = capsule.level.contacts(x, y, z - size, size, 2 * size, 0.0)
        can_go_on &= any(each.owner.mover == state.ledge.mover for each in held)
    elif state.ledge:
        x, y, z = state.ledge.stand
        top = capsule.level.ray((x, y, z + TOUCH), DOWN, 2 * TOUCH)
        can_go_on &= top is not None and top.owner.mover == state.ledge.mover
    if is_same_body and can_go_on and capsule.obstacle(start.position) is None:
        return start._replace(state=state)
    return Start(start.position, start.heading, None, state.crouched)


def _with_movers_found(state: State, capsule: Capsule) -> State:
    """A state knows its platform by name. If that has been changed, find it by its place."""
    if not state.platform or mover_in(capsule.level, state.platform):
        return state
    x, y, z = state.ledge.stand if state.ledge else state.position
    height = 2 * capsule.radius if state.ledge else capsule.height
    contacts = capsule.level.contacts(x, y, z, capsule.radius, height, TOUCH)
    mover = contacts[-1].owner.mover if contacts else ""
    return dataclasses.replace(
        state,
        platform=mover,
        ledge=state.ledge and state.ledge._replace(mover=mover),
        safe_platform=mover if state.safe_platform == state.platform else state.safe_platform,
    )
