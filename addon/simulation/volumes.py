"""Find the volumes that a tick's move met. One that kills sends the character back."""

import math

from ..collision import affine
from ..collision.roles import CHECKPOINT, KILL, LAUNCH
from ..collision.triggers import Trigger
from ..core.vectors import Vec3, blend
from ..kinematics.capsule import TOUCH
from . import spawn
from .context import TickContext
from .settings import TOP_SPEED
from .state import State

STRIDE = 1.0
"""In radii. Capsules this far apart leave no gap that matters between them."""
MOST_STRIDES = 128
MET = KILL, CHECKPOINT, LAUNCH


def meet(context: TickContext, before: State, earlier_frame: float) -> None:
    state = context.state
    context.touched = touched = _met(context, before.position, earlier_frame)
    killer = next((each for each in touched if each.owner.role == KILL), None)
    if killer or spawn.hazard_at(context, state.position, spawn.HAZARD_BERTH):
        state.safe_position, state.safe_height = before.safe_position, before.safe_height
        state.safe_platform, state.has_safe_ground = before.safe_platform, before.has_safe_ground
    if killer:
        spawn.respawn(context, killer.owner.name)


def _met(context: TickContext, start: Vec3, earlier_frame: float) -> list[Trigger]:
    """All along the way, so that no speed takes it through a thin one."""
    end, now, capsule = context.state.position, context.frame, context.capsule
    travel = math.dist(start, end) + _furthest_move(context, earlier_frame)
    count = min(math.ceil(travel / (STRIDE * capsule.radius)) or 1, MOST_STRIDES)
    found: dict[object, Trigger] = {}
    for step in range(1, count + 1):
        feet = blend(start, end, step / count)
        context.frame = now - (now - earlier_frame) * (1 - step / count)
        for each in context.near(feet, TOUCH, *MET):
            if each.touches(feet, capsule.radius, capsule.height, TOUCH):
                found[each.owner] = each
    return list(found.values())


def _furthest_move(context: TickContext, earlier_frame: float) -> float:
    """Of a moving volume, about the character."""
    movers, feet, furthest = context.world.moving_volumes, context.state.position, 0.0
    for each in context.near(feet, TOP_SPEED * context.dt, *MET) if movers else ():
        old, new = (
            movers and movers.find(f, each.owner.mover) for f in (earlier_frame, context.frame)
        )
        if old and new and (change := affine.change_between(old.matrix, new.matrix)):
            furthest = max(furthest, math.dist(affine.apply(change, feet), feet))
    return furthest
