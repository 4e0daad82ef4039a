"""Floating, swimming, diving, and getting out again."""

import math
from typing import NamedTuple

from ...collision.results import Rays
from ...core.vectors import ORIGIN, STILL, Vec3, along, dot
from ...kinematics import ballistics
from ...kinematics.capsule import TOUCH
from ...kinematics.depenetration import SUBSTEP, Placement, resolve_penetration
from ...kinematics.ground import stand_near
from ...kinematics.ledges import chest_height, find_lip
from ...kinematics.planar import clipped
from ...simulation.ability import Memory
from ...simulation.context import TickContext
from ...simulation.locomotion import arrive
from ...simulation.settings import Settings
from .. import crouch
from ..ledges import rules as ledges

SWIMMING = "SWIMMING"
UNDER_CHEST, SHALLOWS = 0.045, 0.015
"""In heights: how much deeper than its chest it floats, and how much shallower it stands again."""
DRAG, BUOYANCY = 10.0, 2.5
"""Rates a second. With the second a quarter of the first, it surfaces without bobbing."""
STROKE = 4.0
"""How many times the swim speed it gains or loses in a second."""
BANK = 0.5
"""The highest that is climbed, over the water, as a share of the hands' reach."""
FASTEST_TIDE = 10.0
"""In m/s. A surface that moves faster has jumped."""


class _Water(NamedTuple):
    surface: float = 0.0


MEMORY = Memory("swim", _Water())


def chest_of(settings: Settings) -> float:
    return chest_height(settings.height, settings.radius)


def draught_of(settings: Settings) -> float:
    """How far under the surface the feet float."""
    return chest_of(settings) + UNDER_CHEST * settings.height


def _surface(context: TickContext, height: float, roofs: Rays | None = None) -> float | None:
    triggers, point = context.world.triggers, along(context.state.position, STILL, 0, height)
    return triggers.water_over(context.frame, point, roofs) if triggers else None


def after_move(context: TickContext) -> None:
    state = context.state
    is_sinking = state.velocity[2] < state.base_velocity[2] and not state.is_on_ledge
    if state.activity == SWIMMING or (state.ledge and not is_sinking):
        return
    chest, level = chest_of(context.settings), context.capsule.level
    surface = _surface(context, chest, level)
    # A crouched head may be dry, under the floor of a pool.
    if surface is None or _surface(context, min(chest, state.height), level) is None:
        return
    x, y, z = state.velocity
    if not state.ledge:
        shares = state.input_velocity, state.impulse, state.base_velocity
        x, y, z = *(sum(share[axis] for share in shares) for axis in (0, 1)), state.vertical_speed
    context.stop()
    context.leave_ground()
    context.start_mode(SWIMMING)
    state.input_velocity, state.vertical_speed, state.base_velocity = (x, y), z, ORIGIN
    MEMORY.update(state, surface=surface)
    context.emit("swim")


def move(context: TickContext) -> None:
    state, settings, dt = context.state, context.settings, context.dt
    crouch.follow(context, is_down=False)
    chest = chest_of(settings)
    surface = _surface(context, chest)
    surface = _surface(context, chest / 2) if surface is None else surface
    if surface is None:  # It has drained away, or this is its open side.
        context.let_go(state.vertical_speed)
        return
    tide = (surface - MEMORY.read(state).surface) / dt
    MEMORY.update(state, surface=surface)
    speed, (x, y) = settings.swim_speed, state.wish_direction
    rate = max(STROKE * speed, 2 * math.hypot(*state.input_velocity))
    velocity, (dx, dy) = ballistics.approach(state.input_velocity, (x * speed, y * speed), rate, dt)
    under = surface - draught_of(settings) - state.position[2]
    wanted = min(BUOYANCY * under, max(speed, 1.0)) + tide * (abs(tide) < FASTEST_TIDE)
    wanted = -speed if "crouch" in state.buttons else wanted
    (left, reach), more = ballistics.decay(DRAG, dt), state.vertical_speed - wanted
    dz, z = wanted * dt + more * reach, state.position[2]

    placed = _swum(context, dx, dy, dz)
    arrive(context, placed)
    state.input_velocity, state.wall_coyote = clipped(velocity, placed.barriers), 0.0
    is_stopped = abs(placed.position[2] - z - dz) > abs(dz) / 2
    state.vertical_speed = 0.0 if is_stopped else wanted + more * left
    state.turning_to = context.input_direction() or STILL
    _get_out(context, surface, placed)


def _swum(context: TickContext, dx: float, dy: float, dz: float) -> Placement:
    """It glides up steps as it would walk them, and lands on nothing."""
    capsule, placed = context.capsule, Placement(context.state.position, [])
    count = math.ceil(math.hypot(dx, dy, dz) / (SUBSTEP * capsule.radius)) or 1
    for _ in range(count):
        start: Vec3 = placed.position
        x, y, z = start[0] + dx / count, start[1] + dy / count, start[2] + dz / count
        placed = (
            resolve_penetration(capsule, start, (x, y, z), start[2])
            or resolve_penetration(capsule, start, (x, y, start[2]))
            or resolve_penetration(capsule, start, (start[0], start[1], z))
            or placed
        )
    placed.support = None
    return placed


def _get_out(context: TickContext, surface: float, placed: Placement) -> None:
    state, settings, capsule = context.state, context.settings, context.capsule
    feet, way = state.position, context.input_direction()
    spare = feet[2] - (surface - chest_of(settings) + SHALLOWS * settings.height)
    if spare > 0 and (rested := stand_near(capsule, feet, spare)):
        context.end_mode()
        state.vertical_speed = 0.0
        arrive(context, rested)
        context.emit("wade")
        return
    is_pushing = way and any(dot(way, wall) < -ledges.FACING for wall in placed.barriers)
    is_asked = is_pushing or not state.buttons.isdisjoint(("climb", "jump"))
    if way and is_asked and surface - feet[2] < settings.height and "crouch" not in state.buttons:
        heights = feet[2] + settings.step_height, surface + BANK * settings.hand_reach + TOUCH
        if bank := find_lip(capsule, settings, feet, way, *heights):
            ledges.start_climb(context, bank)
