"""Launch pads, which throw the character to their targets."""

import math
from typing import NamedTuple

from ..collision.roles import LAUNCH
from ..core.vectors import STILL, Vec2, Vec3, unit
from ..kinematics.throws import throw_to
from ..navigation.moves import Move
from ..simulation.ability import Ability, EventType, Memory
from ..simulation.context import FASTEST, TickContext
from ..simulation.trace import Event


class _Flight(NamedTuple):
    is_in_flight: bool = False
    is_on_pad: bool = False
    """It has not yet left the one that threw it."""
    time_left: float = 0.0
    held_back: Vec2 = STILL
    """Of the impulse, for the tick in which it gets to the target."""


MEMORY = Memory("launch", _Flight())


def _before_move(context: TickContext) -> None:
    """The rest of the tick in which it lands would take it past the target."""
    state, (is_in_flight, _, time_left, (u, v)) = context.state, MEMORY.read(context.state)
    if is_in_flight:
        context.impulse_drag, (x, y) = 0.0, state.impulse
        share = time_left / context.dt if 0 < time_left < context.dt else 1.0
        state.impulse = x * share + u, y * share + v
        held_back = x * (1 - share), y * (1 - share)
        MEMORY.update(state, time_left=max(0.0, time_left - context.dt), held_back=held_back)


def _after_move(context: TickContext) -> None:
    state, triggers = context.state, context.world.triggers
    pad = next((each for each in context.touched if each.owner.role == LAUNCH), None)
    if not (pad and triggers):
        MEMORY.update(state, is_on_pad=False)
    elif not MEMORY.read(state).is_on_pad:

        def target_after(seconds: float) -> Vec3:
            return triggers.target_of(pad, context.frame + seconds * context.world.frame_rate)

        throw = throw_to(state.position, target_after, pad.box[5], context.settings)
        if throw and math.hypot(*throw.velocity, throw.upward_speed) <= FASTEST:
            context.leave_ground()
            context.end_mode()
            context.stop()
            context.launch(throw.upward_speed)
            context.emit("launch", name=pad.owner.name)
            state.impulse = context.capsule.in_plane(*throw.velocity)
            state.turning_to = unit(state.impulse)
            MEMORY.update(state, is_in_flight=True, is_on_pad=True, time_left=throw.seconds)


def _on_event(context: TickContext, event: Event) -> None:
    """It lands at the speed of the input, or it would slide off a small target."""
    state = context.state
    if event.type == "land" and MEMORY.read(state).is_in_flight:
        (x, y), speed = state.wish_direction, context.gait_speed()
        state.input_velocity = x * speed, y * speed


# fmt: off
PARTS = (
    MEMORY,
    EventType("launch", "A pad, the `object`, throws it", is_keyed=True, is_support=True),
    Move("launch", rank=3, color=(250, 215, 60)),
)
# fmt: on

ABILITY = Ability(
    "launch",
    "Launch Pad",
    PARTS,
    role=LAUNCH,
    before_move=_before_move,
    after_move=_after_move,
    on_event=_on_event,
    on_support=lambda context: MEMORY.forget(context.state),
    on_reset=lambda context: MEMORY.update(context.state, is_in_flight=False),
)
