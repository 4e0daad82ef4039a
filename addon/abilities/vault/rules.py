"""Vaulting: along a path to the far side, and from there an ordinary fall."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...core.errors import TraverseError
from ...core.vectors import DOWN, ORIGIN, Vec3, dot
from ...simulation.ability import Memory
from ...simulation.context import TickContext, check_hold
from ...simulation.locomotion import held_move
from ...simulation.settings import LONGEST, Settings
from ...simulation.state import EXPIRED, State
from .. import crouch, jump
from .fences import VaultPath, find_fence

VAULTING = "VAULTING"
RUNNING = 0.6
"""The least share of the walking speed that is a run."""
KEPT = 0.9
"""The share of the speed."""
RISE_TIME = 0.24
"""In seconds. With the button held, it takes off this long before the obstacle."""


class _Vault(NamedTuple):
    start: Vec3 = ORIGIN
    speed: float = 0.0
    time: float = 0.0
    is_landing: bool = False
    """It is coming down from one, and can go straight into the next."""


MEMORY = Memory("vault", _Vault())


def least_speed(settings: Settings) -> float:
    return max(RUNNING * settings.walk_speed, 0.1)


def after_move(context: TickContext) -> None:
    state, settings = context.state, context.settings
    if "climb" not in state.buttons or context.mode or state.crouched:
        return
    feet = state.position
    if not state.grounded:
        look = MEMORY.read(state).is_landing and context.capsule.level.ray
        if not (look and (ground := look(feet, DOWN, settings.vault_height))):
            return
        feet = ground.point
    way = context.input_direction()
    if not way or (speed := KEPT * dot(state.input_velocity, way)) < KEPT * least_speed(settings):
        return
    # No nearer than a mantle is looked for, or that would always come first.
    reach = max(settings.ledge_look_ahead, min(speed * RISE_TIME, 2 * settings.height))
    reach += speed * context.dt
    aloft = state.position[2] - feet[2]
    if fence := find_fence(context.capsule, settings, feet, way, reach, speed, aloft):
        context.take_hold(fence, VAULTING)
        state.turning_to, state.input_velocity = way, (way[0] * speed, way[1] * speed)
        state.velocity = (*state.input_velocity, 0.0)
        context.emit("vault")
        MEMORY.update(state, start=state.position, speed=speed)
        if fence.clearance < state.height:
            crouch.crouch(context)


def on_input(context: TickContext) -> None:
    if "jump" in context.pressed:
        jump.buffer_press(context)


def move(context: TickContext) -> None:
    state, (start, speed, time, _) = context.state, MEMORY.read(context.state)
    assert state.ledge
    path, later = VaultPath(start, state.ledge, speed, context.settings.radius), time + context.dt
    points = path.between(time, later)
    crouch.duck_to(context, state.ledge.clearance, points[-1][2] - state.position[2])
    placed = held_move(context, points)
    MEMORY.update(state, time=later)
    state.input_velocity = path.way[0] * speed, path.way[1] * speed
    is_stopped = math.dist(placed.position, points[-1]) > context.settings.radius
    if is_stopped or later > path.duration - EXPIRED:
        context.let_go()
        MEMORY.update(state, is_landing=True)


def carry(state: State, moved: Callable[[Vec3], Vec3]) -> None:
    MEMORY.update(state, start=moved(MEMORY.read(state).start))


def check(state: State) -> None:
    check_hold(state, MEMORY.read(state).start)
    if not 0.01 < MEMORY.read(state).speed < 100 * LONGEST:
        raise TraverseError("the vault has no speed")
