"""The capsule's height: crouching, standing up, and heights that are asked for."""

import math

from ..kinematics.capsule import Capsule
from .commands import CROUCH
from .context import TickContext
from .state import State

LEAST_CHANGE = 1e-3
BISECTIONS = 20


def update(context: TickContext) -> None:
    state = context.state
    # The press that drops from a ledge is not a crouch too, unless it is held.
    has_dropped = state.no_grab > 0 and not (state.grounded or state.rising_from_wall)
    if state.buttons & CROUCH and (state.crouched or not has_dropped):
        crouch(context)
    elif state.crouched and _fits(context.capsule, state, state.standing_height):
        state.crouched, state.resize_speed = False, crouch_speed(context)
        context.emit("stand")

    if state.crouched:
        state.cramped = False
        goal = min(context.settings.crouch_height, state.standing_height)
        _resize(context, goal, crouch_speed(context) * context.dt or math.inf)
    elif state.height != state.standing_height or state.cramped:
        _resize(context, state.standing_height, state.resize_speed * context.dt or math.inf)


def crouch(context: TickContext) -> None:
    if not context.state.crouched:
        context.state.crouched = True
        context.emit("crouch")


def crouch_speed(context: TickContext) -> float:
    """How fast the height changes in a crouch. Zero is at once."""
    settings = context.settings
    depth = max(0.0, context.state.standing_height - settings.crouch_height)
    return depth / settings.crouch_time if settings.crouch_time else 0.0


def set_height(context: TickContext, height: float, seconds: float) -> float:
    state = context.state
    if abs(height - state.height) < LEAST_CHANGE:
        height = state.height
    state.standing_height = height
    state.resize_speed = abs(height - state.height) / seconds if seconds else 0.0
    if not seconds and (height < state.height or not state.crouched):
        _resize(context, height, math.inf)
    return state.height


def _resize(context: TickContext, goal: float, most: float) -> None:
    state = context.state
    change = goal - state.height
    # The slack lets a run of equal steps end on the goal.
    height = goal if abs(change) <= most + 1e-9 else state.height + math.copysign(most, change)
    state.cramped = change > 0 and not _fits(context.capsule, state, height)
    context.resize(_tallest(context.capsule, state, height) if state.cramped else height)


def _fits(capsule: Capsule, state: State, height: float) -> bool:
    return height <= state.height or capsule.resized(height).obstacle(state.position) is None


def _tallest(capsule: Capsule, state: State, too_tall: float) -> float:
    fitting = state.height
    if too_tall - fitting < LEAST_CHANGE or not _fits(capsule, state, fitting + LEAST_CHANGE):
        return fitting
    for _ in range(BISECTIONS):
        middle = (fitting + too_tall) / 2
        fitting, too_tall = (
            (middle, too_tall) if _fits(capsule, state, middle) else (fitting, middle)
        )
    # Leave the head clear, not just inside the overlap that is put up with.
    return max(state.height, fitting - LEAST_CHANGE / 10)
