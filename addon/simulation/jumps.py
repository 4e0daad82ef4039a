"""Jumps and wall jumps, by the button or by a call."""

from ..core.vectors import STILL, Vec2
from ..kinematics import walls
from ..kinematics.climb_path import Ledge
from .commands import JUMP
from .context import EXPIRED, TickContext
from .state import HANGING, JUMPING

NO_GRAB_TIME = 0.3


def on_button(context: TickContext, pressed: bool) -> None:
    state, settings = context.state, context.settings
    if pressed or state.buffered_jump > EXPIRED:
        state.buffered_jump = settings.jump_buffer if pressed else state.buffered_jump - context.dt
        if jump(context, settings.jump_speed):
            state.can_cut_jump = True
        elif settings.wall_jump and (state.on_wall or state.wall_coyote > EXPIRED):
            push_off(context, state.wall_normal, settings.wall_jump_speed, settings.wall_jump_push)
            state.can_cut_jump = True
    if state.can_cut_jump and not state.buttons & JUMP:
        state.can_cut_jump = False
        if state.vertical_speed > 0:
            state.vertical_speed *= settings.jump_cut
            if not state.vertical_speed:
                context.emit("apex", 0.0)


def jump(context: TickContext, speed: float) -> bool:
    if not (context.state.grounded or context.state.ground_coyote > EXPIRED):
        return False
    _take_off(context, speed + context.state.carried[2])
    context.emit("jump")
    return True


def wall_jump(context: TickContext, speed: float, push: float) -> bool:
    state, capsule = context.state, context.capsule
    if any(event.type == "wall_jump" for event in context.events):
        return False  # It has left the wall, though no tick has shown that yet.
    if state.activity == HANGING:
        away = state.held.normal[:2]
    elif not state.on_wall or context.is_on_ledge:
        return False
    elif state.grounded:
        # On the ground only the nearest wall is kept track of, and this may be a corner.
        around = walls.found_from(capsule, state.position, state.wall_normal, state.ground_level)
        away = walls.away_from(capsule, around) if around else state.wall_normal
    else:
        away = state.wall_normal
    push_off(context, away, speed, push)
    return True


def push_off(context: TickContext, away: Vec2, speed: float, push: float) -> None:
    state, (nx, ny) = context.state, away
    (x, y), (impulse_x, impulse_y) = state.steered, state.impulse
    across = x * nx + y * ny
    state.steered = state.take_off = (x - across * nx, y - across * ny)
    state.impulse = (impulse_x + push * nx, impulse_y + push * ny)
    _take_off(context, speed)
    state.rising_from_wall, state.turning_to, state.no_grab = True, away, NO_GRAB_TIME
    context.emit("wall_jump")


def _take_off(context: TickContext, speed: float) -> None:
    state = context.state
    if state.grounded or context.is_on_ledge:
        context.leave_ground()
    state.activity, state.held, state.turning_to = JUMPING, Ledge(), STILL
    state.vertical_speed = speed
    state.ground_coyote = state.wall_coyote = state.buffered_jump = 0.0
    state.can_cut_jump = state.rising_from_wall = False
