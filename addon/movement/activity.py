"""Say what a state amounts to: its velocity, what the player is doing, and the clip for it."""

from .actor import EXPIRED, Actor
from .commands import SPRINT
from .locomotion import is_wall_sliding
from .state import CROUCHING, HANGING, JUMPING, ON_LEDGE, STANDING, STILL, WALKING


def describe(actor: Actor) -> None:
    state = actor.state
    if state.activity in ON_LEDGE:
        state.clip = "hang" if state.activity == HANGING else "climb"
        return
    (x, y), (carried_x, carried_y, carried_z) = state.steered, state.carried
    if state.grounded:
        state.velocity = (x + carried_x, y + carried_y, carried_z)
        state.activity, state.clip = _on_ground(actor)
    else:
        x, y = x + state.impulse[0] + carried_x, y + state.impulse[1] + carried_y
        state.velocity = (x, y, state.vertical_speed)
        state.activity, state.clip = JUMPING, _clip_in_air(actor)


def _on_ground(actor: Actor) -> tuple[str, str]:
    state = actor.state
    is_moving = state.move != STILL and actor.gait_speed() > 0
    if state.crouched or state.cramped:
        return CROUCHING, "crouch_walk" if is_moving else "crouch"
    if is_moving:
        return WALKING, "sprint" if state.buttons & SPRINT else "walk"
    return STANDING, "land" if state.landing > EXPIRED else "stand"


def _clip_in_air(actor: Actor) -> str:
    if actor.state.vertical_speed > 0:
        return "wall_jump" if actor.state.rising_from_wall else "jump"
    return "wall_slide" if is_wall_sliding(actor) else "fall"
