"""Say what a state amounts to: its velocity, what the player is doing, and the clip for it."""

from ..core.vectors import STILL
from .commands import SPRINT
from .context import EXPIRED, TickContext
from .locomotion import is_wall_sliding
from .state import CROUCHING, HANGING, JUMPING, ON_LEDGE, STANDING, WALKING


def describe(context: TickContext) -> None:
    state = context.state
    if state.activity in ON_LEDGE:
        state.clip = "hang" if state.activity == HANGING else "climb"
        return
    (x, y), (carried_x, carried_y, carried_z) = state.steered, state.carried
    if state.grounded:
        state.velocity = (x + carried_x, y + carried_y, carried_z)
        state.activity, state.clip = _on_ground(context)
    else:
        x, y = x + state.impulse[0] + carried_x, y + state.impulse[1] + carried_y
        state.velocity = (x, y, state.vertical_speed)
        state.activity, state.clip = JUMPING, _clip_in_air(context)


def _on_ground(context: TickContext) -> tuple[str, str]:
    state = context.state
    is_moving = state.move != STILL and context.gait_speed() > 0
    if state.crouched or state.cramped:
        return CROUCHING, "crouch_walk" if is_moving else "crouch"
    if is_moving:
        return WALKING, "sprint" if state.buttons & SPRINT else "walk"
    return STANDING, "land" if state.landing > EXPIRED else "stand"


def _clip_in_air(context: TickContext) -> str:
    if context.state.vertical_speed > 0:
        return "wall_jump" if context.state.rising_from_wall else "jump"
    return "wall_slide" if is_wall_sliding(context) else "fall"
