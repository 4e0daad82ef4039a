"""Clips that the user puts at frames of a take, such as a roll on a landing."""

from typing import Any, cast

import bpy
import numpy as np

from ...animation.capture.gaits import any_cycle
from ...core import checks
from ...core.errors import TraverseError
from .. import units
from ..bake import actions
from ..character import characters
from ..direction_properties import TraversePlacedClip
from ..takes.store import Take
from . import binding, borrowing
from .performer import Excerpt
from .rig_actions import actions_for, held_by


def offered_to(root: bpy.types.Object) -> dict[bpy.types.Action, bpy.types.Object]:
    """Each action that could be placed, and the armature whose it is. The rig's own come first."""
    rig = binding.required_rig(root)
    armatures = [rig, *borrowing.lenders_to(root)]
    offered = dict.fromkeys(actions_for(rig), rig)
    for armature in armatures[1:]:
        offered |= {each: armature for each in actions_for(armature) if each not in offered}
    # Skeletons may share their bones' names, so the one that holds an action has the best claim.
    for armature in reversed(armatures):
        held = held_by(armature)
        offered |= {each: armature for each in offered if each in held}
    return offered


def place(
    take: Take,
    action: Any,
    frame: object,
    speed: object = 1.0,
    points: tuple[object, object] = (None, None),
    loop: object = False,
    upper_body: object = False,
    length: object = 0,
) -> bpy.types.Action:
    """Gives the action that plays: a retargeted copy, if it was another humanoid's.

    `points` are its in and out points, as frames of the action that is given.
    """
    root = take.character
    characters.check_local(root)
    start = checks.whole_number(frame, "frame", -checks.LAST_FRAME, checks.LAST_FRAME)
    pace = checks.number(speed, "speed", 0.1, 10)
    frames = checks.whole_number(length, "length", 0, checks.LAST_FRAME)
    switches = checks.boolean(loop, "loop"), checks.boolean(upper_body, "upper_body")
    rig, owner = binding.required_rig(root), _owner_of(root, action)
    if upper_body:
        borrowing.humanoid_of(root, "a clip on its upper body")
    low, high = action.frame_range[:]
    first, last = (
        end if point is None else checks.number(point, name, low, high)
        for point, name, end in zip(points, ("in_point", "out_point"), (low, high), strict=True)
    )
    if (first, last) != (low, high):
        _check_order(action, first, last)
    if owner != rig:
        action = borrowing.retarget_action(root, owner, action)
    elif not binding.performer_of(root, [Excerpt(action)]).extras:
        raise TraverseError(f'"{action.name}" does not move "{rig.name}"')
    row = take.item.placed.add()
    row.action, row.frame, row.speed, row.length = action, start, pace, frames
    row.trim_start, row.trim_end, (row.loop, row.upper_body) = first - low, high - last, switches
    return cast(bpy.types.Action, action)


def _owner_of(root: bpy.types.Object, action: Any) -> bpy.types.Object:
    if not isinstance(action, bpy.types.Action):
        raise TraverseError(f"a clip must be an action, not {checks.shown(action)}")
    if (owner := offered_to(root).get(action)) is None:
        raise TraverseError(f'"{action.name}" moves the bones of no armature in this file')
    return owner


def _check_order(action: bpy.types.Action, first: float, last: float) -> None:
    if first >= last:
        raise TraverseError(
            f'the in point of "{action.name}", {first:g}, must be before its out point, {last:g}'
        )


def excerpt_of(row: TraversePlacedClip) -> Excerpt:
    assert row.action
    if not (row.trim_start or row.trim_end):
        return Excerpt(row.action, None, row.loop)
    _check_order(row.action, row.in_point, row.out_point)
    return Excerpt(row.action, (row.in_point, row.out_point), row.loop)


def find_loop(
    root: bpy.types.Object, action: Any, span: tuple[float, float] | None = None
) -> tuple[float, float]:
    """The first and last frames of the cleanest cycle in an action, or in a span of it."""
    owner, rate = _owner_of(root, action), units.frame_rate(characters.scene_of(root))
    lent = borrowing.lent_by_armature(root, owner, [action], rate)
    if action not in lent:
        raise TraverseError(f'"{action.name}" does not move "{owner.name}"')
    motion = lent[action].motion
    frames = action.frame_range[0] + np.linspace(0, motion.seconds * rate, len(motion))
    part = slice(*np.searchsorted(frames, np.add(span, (-1e-3, 1e-3)))) if span else slice(None)
    if len(frames[part]) < 2 or not (cycle := any_cycle(motion.cut(part))):
        raise TraverseError(f'that much of "{action.name}" is too short to have a loop')
    return float(frames[part][cycle][0]), float(frames[part][cycle][-1])


def remove(take: Take, index: int) -> None:
    characters.check_local(take.character)
    placed = take.item.placed
    if not 0 <= index < len(placed):
        raise TraverseError(f'"{take.name}" has no such placed clip')
    actions.keep(placed[index].action)
    placed.remove(index)
