"""A take as keys on a character's rig."""

from collections.abc import Callable

import bpy

from ...animation.animator import Placement
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...replay.sampler import Sampler
from .. import units
from ..character.characters import scene_of
from ..properties import character_data
from ..rigs import binding, nla_bake, switches
from ..rigs.bone_keys import Tolerance
from ..rigs.posing import Performance, perform
from ..takes.store import Take


def performance_of(
    take: Take,
    root: bpy.types.Object,
    sampler: Sampler,
    root_bone: str = "",
    misses: Floats | float = 0.0,
    retimed: Callable[[float], float] = float,
) -> Performance:
    """`retimed` takes a time in the take to one in the sampler's trace."""
    scene, rows = scene_of(root), [row for row in take.item.placed if row.action]
    performer = binding.performer_of(root, [row.action for row in rows])
    placements = []
    for row in rows:
        if row.action.name not in performer.extras:
            raise TraverseError(
                f'the placed clip "{row.action.name}" does not move this rig; '
                "remove it under Rig > Placed Clips"
            )
        start = retimed((row.frame - take.trace.frame) / units.frame_rate(scene))
        placements.append(Placement(performer.extras[row.action.name], start, row.speed))
    return perform(scene, performer, sampler, root_bone, misses, placements)


def write(
    root: bpy.types.Object,
    performance: Performance,
    take: Take,
    as_strip: bool,
    tolerance: Tolerance,
) -> None:
    rig = binding.required_rig(root)
    switches.note(root, rig, performance.performer.bone_map)
    lay = nla_bake.flatten if character_data(root).rig.flatten else nla_bake.lay_out
    lay(rig, performance, take, as_strip, tolerance)
