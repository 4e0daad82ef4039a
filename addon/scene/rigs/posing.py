"""A take as a rig's poses."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...animation.matching.choices import Choices
from ...animation.matching.database import Database
from ...animation.pipeline import pose_take
from ...animation.pose_arrays import PoseArray, transforms, yaws
from ...animation.skeleton import Skeleton
from ...animation.sources.directions import Directions
from ...animation.sources.library import Library
from ...animation.sources.timeline import FrameSource
from ...collision.world import World
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...core.work import finish
from ...curves.clock import Clock
from ...curves.sampled_fit import Marks
from ...replay.sampler import Sampler
from .. import units
from ..frames import timeline
from ..level import loading
from .performer import Performer


@dataclass
class Performance:
    frames: Floats
    cuts: Floats
    poses: Floats
    held: Marks
    """On each frame, which of the feet and the hands are on something; then whether any skin is."""
    stretches: Floats
    """On each frame, how far each limb reaches, in its own length."""
    performer: Performer
    choices: Choices | None
    sources: list[FrameSource]
    """Of each frame."""


def perform(
    scene: bpy.types.Scene,
    performer: Performer,
    sampler: Sampler,
    directions: Directions,
    database: Database | None,
    root_bone: str = "",
    misses: Floats | float = 0.0,
    turns: Floats | float = 0.0,
) -> Performance:
    """The pose on every frame. With `root_bone`, that bone carries the character's travel.

    `misses` and `turns` are from the trace to the baked root, which the body must make up for.
    """
    rate = units.frame_rate(scene)
    clock = Clock(sampler.trace, rate)
    times = clock.times_at(clock.frames)
    headings = sampler.heading(times) + np.resize(turns, len(times))
    roots = np.column_stack([sampler.position(times) + misses, headings])
    placed = [each.clip for each in directions.placements]
    library = Library(performer.skeleton, performer.clips, placed, database)
    with timeline.preserve_frame(scene):
        made, _, choices, sources = finish(
            pose_take(library, sampler, times, rate, _world_or_none(scene), directions)
        )
    poses = made.under(body := library.body, roots)
    poses = _carried(performer.skeleton, poses, root_bone, roots) if root_bone else poses
    stretches = made.of(body).stretches() if body else np.zeros((len(times), 4))
    return Performance(
        clock.frames,
        clock.frames_of("respawn"),
        poses,
        made.held,
        stretches,
        performer,
        choices,
        sources,
    )


def _world_or_none(scene: bpy.types.Scene) -> World | None:
    try:
        return loading.load_world(scene)
    except TraverseError:
        return None  # A take outlives its level. The feet then take the ground to be flat.


def _carried(skeleton: Skeleton, poses: Floats, root_bone: str, roots: Floats) -> Floats:
    if root_bone not in skeleton.names:
        raise TraverseError(f'the rig has no bone "{root_bone}" to carry the root motion')
    chosen, rig = skeleton.names.index(root_bone), PoseArray(skeleton, poses)
    turns = yaws(np.radians(roots[:, 3]))
    motions = transforms(turns[0].T @ turns, (roots[:, :3] - roots[0, :3]) @ turns[0])
    body = skeleton.humanoid
    if body and dict(skeleton.controls).get(chosen) in (body.hips, *body.spine[:1]):
        # The top bone stays, so a planted foot's control has one value for the whole contact.
        rig.move(body.hips, motions)
        rig.move_controls()
        return rig.poses
    if skeleton.controls:
        is_over_all = all(chosen in skeleton.lineages[bone] for bone, _ in skeleton.controls)
        carries = skeleton.parents[chosen] < 0 or (is_over_all and not skeleton.is_pinned[chosen])
    else:
        carries = not skeleton.is_pinned[chosen] and (
            not body or chosen in skeleton.lineages[body.hips]
        )
    if not carries:
        raise TraverseError(
            f'"{root_bone}" cannot carry the root motion: choose the hips or the top bone'
        )
    # Bones beside the chosen one, such as IK controls, must travel too.
    above = skeleton.lineages[chosen] - {chosen}
    for bone, parent in enumerate(skeleton.parents):
        if bone not in above and (parent < 0 or parent in above) and bone not in skeleton.led:
            rig.move(bone, motions)
    return rig.poses
