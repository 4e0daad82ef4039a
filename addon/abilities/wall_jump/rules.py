"""Wall jumps, by the button or by a call."""

from typing import NamedTuple

from ...core.vectors import Vec2
from ...kinematics import walls
from ...simulation.ability import Memory
from ...simulation.context import TickContext
from ...simulation.state import EXPIRED, HANGING
from .. import jump


class _WallJump(NamedTuple):
    is_in_flight: bool = False


MEMORY = Memory("wall_jump", _WallJump())


def on_press(context: TickContext, button: str) -> bool:
    state = context.state
    is_at_wall = state.on_wall or state.wall_coyote > EXPIRED
    if button != "jump" or not is_at_wall or state.is_wall_no_climb:
        return False
    jump_away(context, state.wall_normal)
    return True


def jump_away(context: TickContext, away: Vec2) -> None:
    """By the button."""
    _push_off(context, away, context.settings.wall_jump_speed, context.settings.wall_jump_push)
    jump.allow_cut(context)


def on_call(context: TickContext, speed: float, push: float) -> bool:
    state, capsule = context.state, context.capsule
    if any(event.type == "wall_jump" for event in context.events):
        return False  # It has left the wall, though no tick has shown that yet.
    if state.ledge and state.activity == HANGING:
        away = state.ledge.normal[:2]
    elif not state.on_wall or state.ledge or state.is_wall_no_climb:
        return False
    elif state.grounded:
        # On the ground only the nearest wall is kept track of, and this may be a corner.
        around = walls.found_from(capsule, state.position, state.wall_normal, state.ground_level)
        away = walls.away_from(capsule, around) if around else state.wall_normal
    else:
        away = state.wall_normal
    _push_off(context, away, speed, push)
    return True


def _push_off(context: TickContext, away: Vec2, speed: float, push: float) -> None:
    state, (nx, ny) = context.state, away
    (x, y), (impulse_x, impulse_y) = state.input_velocity, state.impulse
    across = x * nx + y * ny
    state.input_velocity = state.take_off_velocity = (x - across * nx, y - across * ny)
    state.impulse = (impulse_x + push * nx, impulse_y + push * ny)
    context.launch(speed)
    state.turning_to = away
    MEMORY.update(state, is_in_flight=True)
    context.emit("wall_jump")


def describe(context: TickContext) -> None:
    state = context.state
    if state.clip == "jump" and MEMORY.read(state).is_in_flight:
        state.clip = "wall_jump"
