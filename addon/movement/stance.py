"""The capsule's height: crouching, standing up, and heights that are asked for."""

import math

from .actor import Actor
from .body import Body
from .commands import CROUCH
from .state import State

LEAST_CHANGE = 1e-3
BISECTIONS = 20


def update(actor: Actor) -> None:
    state = actor.state
    # The press that drops from a ledge is not a crouch too, unless it is held.
    has_dropped = state.no_grab > 0 and not (state.grounded or state.rising_from_wall)
    if state.buttons & CROUCH and (state.crouched or not has_dropped):
        crouch(actor)
    elif state.crouched and _fits(actor.body, state, state.standing_height):
        state.crouched, state.resize_speed = False, crouch_speed(actor)
        actor.announce("stand")

    if state.crouched:
        state.cramped = False
        goal = min(actor.settings.crouch_height, state.standing_height)
        _resize(actor, goal, crouch_speed(actor) * actor.dt or math.inf)
    elif state.height != state.standing_height or state.cramped:
        _resize(actor, state.standing_height, state.resize_speed * actor.dt or math.inf)


def crouch(actor: Actor) -> None:
    if not actor.state.crouched:
        actor.state.crouched = True
        actor.announce("crouch")


def crouch_speed(actor: Actor) -> float:
    """How fast the height changes in a crouch. Zero is at once."""
    settings = actor.settings
    depth = max(0.0, actor.state.standing_height - settings.crouch_height)
    return depth / settings.crouch_time if settings.crouch_time else 0.0


def set_height(actor: Actor, height: float, seconds: float) -> float:
    state = actor.state
    if abs(height - state.height) < LEAST_CHANGE:
        height = state.height
    state.standing_height = height
    state.resize_speed = abs(height - state.height) / seconds if seconds else 0.0
    if not seconds and (height < state.height or not state.crouched):
        _resize(actor, height, math.inf)
    return state.height


def _resize(actor: Actor, goal: float, most: float) -> None:
    state = actor.state
    change = goal - state.height
    # The slack lets a run of equal steps end on the goal.
    height = goal if abs(change) <= most + 1e-9 else state.height + math.copysign(most, change)
    state.cramped = change > 0 and not _fits(actor.body, state, height)
    actor.resize(_tallest(actor.body, state, height) if state.cramped else height)


def _fits(body: Body, state: State, height: float) -> bool:
    return height <= state.height or body.resized(height).obstacle(state.position) is None


def _tallest(body: Body, state: State, too_tall: float) -> float:
    fitting = state.height
    if too_tall - fitting < LEAST_CHANGE or not _fits(body, state, fitting + LEAST_CHANGE):
        return fitting
    for _ in range(BISECTIONS):
        middle = (fitting + too_tall) / 2
        fitting, too_tall = (middle, too_tall) if _fits(body, state, middle) else (fitting, middle)
    # Leave the head clear, not just inside the overlap that is put up with.
    return max(state.height, fitting - LEAST_CHANGE / 10)
