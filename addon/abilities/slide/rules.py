"""Sliding: the speed is kept, less friction and plus what the slope gives."""

import math

from ...core.vectors import STILL, Vec2, dot, unit
from ...kinematics import ballistics
from ...kinematics.planar import clipped
from ...simulation.context import TickContext
from ...simulation.settings import LONGEST, Settings
from .. import crouch

SLIDING = "SLIDING"
OVER_A_WALK = 1.01
"""Rounding must not start a slide from a walk."""
STEERING = 1.0
"""In radians a second. It turns the slide and adds no speed."""


def length_of(settings: Settings) -> float:
    lost = max(0.0, settings.top_speed**2 - settings.crouch_speed**2)
    return min(lost / (2 * (settings.slide_friction or 1e-9)), 10 * LONGEST)


def before_move(context: TickContext) -> None:
    state, settings = context.state, context.settings
    if "crouch" not in state.buttons or not state.grounded or context.mode:
        return
    least = OVER_A_WALK * max(settings.walk_speed, settings.crouch_speed)
    if math.hypot(*state.input_velocity) > least:
        context.start_mode(SLIDING)
        context.emit("slide")


def on_input(context: TickContext) -> bool:
    if "crouch" in context.state.buttons and "jump" not in context.pressed:
        return False
    context.end_mode()
    return True


def move(context: TickContext) -> None:
    state, settings = context.state, context.settings
    crouch.follow(context, is_down=True)
    (x, y), (down_x, down_y) = _steered(context), _downhill(context)
    half = context.dt / 2  # The slope's pull on both sides of the friction is exact on a plane.
    (x, y), (dx, dy) = ballistics.approach(
        (x + down_x * half, y + down_y * half), STILL, settings.slide_friction, context.dt
    )
    x, y = x + down_x * half, y + down_y * half
    share = min(1.0, max(settings.terminal_speed, settings.top_speed) / (math.hypot(x, y) or 1))
    walls = context.move_and_slide((dx / context.dt, dy / context.dt, 0.0))
    state.input_velocity = velocity = clipped(context.capsule.in_plane(x * share, y * share), walls)
    state.take_off_velocity = STILL if state.grounded else velocity
    state.turning_to = unit(velocity)
    if not state.grounded or math.hypot(*velocity) <= settings.crouch_speed:
        context.end_mode()


def _steered(context: TickContext) -> Vec2:
    (x, y), wish = context.state.input_velocity, context.state.wish_direction
    turn = dot(wish, unit((-y, x))) * STEERING * context.dt
    (u, v), speed = unit((x - y * turn, y + x * turn)), math.hypot(x, y)
    return u * speed, v * speed


def _downhill(context: TickContext) -> Vec2:
    """Gravity's pull along the ground, in plan. The edge of a step has none."""
    state, (nx, ny, nz) = context.state, context.state.ground_normal
    pull = context.settings.gravity * nz * state.is_on_face
    return nx * pull, ny * pull
