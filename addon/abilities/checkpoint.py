"""Checkpoints: once one is entered, a respawn comes back to it."""

from typing import NamedTuple

from ..collision import affine
from ..collision.roles import CHECKPOINT
from ..collision.triggers import Trigger
from ..collision.world import mover_in
from ..core.vectors import DOWN, ORIGIN, Vec3, blend
from ..kinematics.capsule import TOUCH
from ..kinematics.ground import stand_near
from ..kinematics.inside_solid import enclosing_solid
from ..simulation import platforms, spawn
from ..simulation.ability import Ability, EventType, Memory
from ..simulation.context import TickContext

DEEPEST = 3.0
"""In heights: how far under a checkpoint its ground may be."""


class _Checkpoint(NamedTuple):
    name: str = ""
    origin: Vec3 = ORIGIN
    """It tells still instances apart."""
    place: Vec3 = ORIGIN
    platform: str = ""
    """The mover that `place` is relative to, if any."""
    height: float = 0.0
    stood: Vec3 = ORIGIN
    """The last safe ground, which the state forgets in favour of `place`."""
    stood_on: str = ""
    stood_height: float = 0.0


MEMORY = Memory("checkpoint", _Checkpoint())


def _after_move(context: TickContext) -> None:
    state, kept = context.state, MEMORY.read(context.state)
    if state.safe_position != kept.place or not kept.name:
        stood, stood_on = state.safe_position, state.safe_platform
        MEMORY.update(state, stood=stood, stood_on=stood_on, stood_height=state.safe_height)
    entered = next((each for each in context.touched if each.owner.role == CHECKPOINT), None)
    if entered:
        name, mover, _, _ = entered.owner
        identity = mover or name, ORIGIN if mover else affine.origin_of(entered.matrix)
        if identity != (kept.name, kept.origin) and not _is_overlapped(context, entered):
            _remember(context, entered)
            MEMORY.update(state, name=identity[0], origin=identity[1])
            context.emit("checkpoint", name=name)
    if (kept := MEMORY.read(state)).name:
        state.safe_position, state.safe_platform = kept.place, kept.platform
        state.safe_height, state.has_safe_ground = kept.height, True


def _is_overlapped(context: TickContext, entered: Trigger) -> bool:
    """Where two overlap, the one that it has stays until it is left."""
    name = MEMORY.read(context.state).name
    others = (each.owner for each in context.touched if each is not entered)
    return any((owner.mover or owner.name) == name for owner in others)


def _remember(context: TickContext, entered: Trigger) -> None:
    """The ground under its middle. If that will not do, where it last stood safely."""
    state, box = context.state, entered.box
    capsule = context.capsule.resized(state.standing_height)
    x, y, z = blend((box[0], box[1], box[2]), (box[3], box[4], box[5]), 0.5)
    x, y = (
        at if is_locked else middle
        for at, middle, is_locked in zip(
            state.position, (x, y), capsule.locked or (0, 0), strict=False
        )
    )
    z = min(z, state.position[2] + capsule.height) + capsule.radius
    hit = capsule.level.ray((x, y, z), DOWN, z - box[2] + DEEPEST * capsule.height)
    over = hit and (x, y, hit.point[2] + capsule.radius)
    rested = over and not capsule.obstacle(over) and stand_near(capsule, over, 2 * capsule.radius)
    kept = MEMORY.read(state)
    place, platform, height = kept.stood, kept.stood_on, kept.stood_height
    if rested and rested.support and _will_do(context, rested.position):
        place, platform, height = rested.position, rested.support.owner.mover, capsule.height
        place = platforms.in_space_of(mover_in(capsule.level, platform), place) or place
    MEMORY.update(state, place=place, platform=platform, height=height)


def _will_do(context: TickContext, feet: Vec3) -> bool:
    """The middle may be inside a pillar."""
    is_sealed = enclosing_solid(context.capsule.level, feet, context.settings)
    return not (is_sealed or spawn.hazard_at(context, feet, TOUCH))


PARTS = (MEMORY, EventType("checkpoint", "It enters a new checkpoint, the `object`", is_beat=False))
ABILITY = Ability("checkpoint", "Checkpoint", PARTS, role=CHECKPOINT, after_move=_after_move)
