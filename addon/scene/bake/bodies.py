"""A take as keys on a character's rig."""

import math

import bpy

from ...animation.sources.timeline import Placement
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...replay.sampler import Sampler
from .. import units
from ..character.characters import scene_of
from ..rigs import binding, body_tracks, switches
from ..rigs.bone_keys import Tolerance
from ..rigs.posing import Performance, perform
from ..takes.store import Take
from . import actions
from .strips import NOTES


def performance_of(
    take: Take,
    root: bpy.types.Object,
    sampler: Sampler,
    root_bone: str = "",
    misses: Floats | float = 0.0,
    turns: Floats | float = 0.0,
) -> Performance:
    scene, rows = scene_of(root), [row for row in take.item.placed if row.action]
    performer = binding.performer_of(root, [row.action for row in rows])
    placements = []
    for row in rows:
        if row.action.name_full not in performer.extras:
            raise TraverseError(
                f'the placed clip "{row.action.name}" does not move this rig; '
                "remove it under Rig > Placed Clips"
            )
        clip, rate = performer.extras[row.action.name_full], units.frame_rate(scene)
        seconds = min(clip.seconds / row.speed, row.length / rate or math.inf)
        placements.append(
            Placement(clip, (row.frame - sampler.trace.frame) / rate, row.speed, seconds)
        )
    return perform(scene, performer, sampler, root_bone, misses, placements, turns)


def write(
    root: bpy.types.Object,
    performance: Performance,
    take: Take,
    as_strip: bool,
    tolerance: Tolerance,
) -> None:
    rig = binding.required_rig(root)
    switches.note(root, rig, performance.performer.bone_map)
    body_tracks.write(rig, performance, take, as_strip, tolerance)
    if action := actions.bake_in_use(root, take.uid):
        action[NOTES]["placed"], action[NOTES]["listed"] = _placed_in(take), _listed_by(root)


def _listed_by(root: bpy.types.Object) -> str:
    return repr([(name, action.name_full) for name, action in binding.mapped_clips(root)])


def has_other_clips(action: bpy.types.Action | None, root: bpy.types.Object) -> bool:
    """Whether the list of clips has changed since a root's bake was made."""
    return bool(actions.notes(action).get("listed", now := _listed_by(root)) != now)


def _placed_in(take: Take) -> str:
    rows = take.item.placed
    return repr(
        [(row.action.name_full, row.offset, row.length, row.speed) for row in rows if row.action]
    )


def placed_clips_are_baked(action: bpy.types.Action | None, take: Take) -> bool:
    """Whether a root's bake was made with the clips that the take has now."""
    baked = actions.notes(action).get("placed", "[]")
    return not binding.rig_of(take.character) or baked == _placed_in(take)
