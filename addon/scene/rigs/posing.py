"""A take as a rig's poses."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np

from ...animation.blending import Neighbour, blended_at
from ...animation.matching.choices import Choices
from ...animation.matching.database import Database
from ...animation.pipeline import pose_take
from ...animation.pose_arrays import PoseArray, transforms, yaws
from ...animation.reuse import Trail, spots_of
from ...animation.skeleton import Skeleton
from ...animation.sources.directions import Directions
from ...animation.sources.library import Library
from ...animation.sources.timeline import FrameSource
from ...collision.world import World
from ...core.errors import TraverseError
from ...core.vectors import Floats
from ...core.work import finish
from ...curves.sampled_fit import Marks
from ...replay.sampler import Sampler
from .. import units
from ..level import loading
from .performer import Performer


class Route(NamedTuple):
    """Where a root goes on some frames, which its body is posed along."""

    sampler: Sampler
    frames: Floats
    times: Floats
    cuts: Floats
    """The frames of its respawns."""
    misses: Floats
    turns: Floats
    """On each frame, from the sampler to the baked root. The body makes up for both."""
    root_bone: str
    """If there is one, it carries the character's travel."""
    neighbours: Mapping[int, Neighbour]
    """At each end that has a pose to blend with."""
    blend: float
    """In frames."""

    @property
    def roots(self) -> Floats:
        """[frames, 4]: the position and the heading of what carries the body."""
        sampler, times = self.sampler, self.times
        headings = sampler.heading(times) + self.turns
        return np.column_stack([sampler.position(times) + self.misses, headings])

    @property
    def digest(self) -> str:
        """Of what all its keys depend on."""
        start = self.sampler.positions[0].round(4), self.sampler.headings[0]
        return repr((self.root_bone, start if self.root_bone else None))


@dataclass
class Performance:
    frames: Floats
    cuts: Floats
    poses: Floats
    trail: Trail
    performer: Performer
    choices: Choices | None
    sources: list[FrameSource]
    """Of each frame."""

    @property
    def held(self) -> Marks:
        """On each frame, which feet and hands are on something; then whether any skin is."""
        return self.trail.held > 0


class Poser:
    """Poses one rig in today's level."""

    def __init__(
        self, scene: bpy.types.Scene, performer: Performer, database: Database | None
    ) -> None:
        self.performer, self.rate, self._database = performer, units.frame_rate(scene), database
        self.has_capture, self._world = database is not None, _world_or_none(scene)

    @property
    def digest(self) -> str:
        """Of the rig and its clips."""
        skeleton, clips = self.performer.skeleton, self.performer.clips.values()
        poses = (clip.poses for group in clips for clip in group)
        return digest_of([np.array(skeleton.rest), self.rate, *poses])

    @property
    def level_digest(self) -> str:
        poses = self._world.poses.values() if self._world else ()
        return digest_of([np.array([(*each.matrix, *each.bounds) for each in poses])])

    def perform(self, route: Route, directions: Directions, part: slice) -> Performance:
        """The pose on some of a route's frames."""
        sampler, rate, performer = route.sampler, self.rate, self.performer
        times, roots = route.times, route.roots
        placed = [each.clip for each in directions.placements]
        library = Library(performer.skeleton, performer.clips, placed, self._database)
        body, frames = library.body, route.frames[part]
        made, limbs, choices, sources = finish(
            pose_take(library, sampler, times[part], rate, self._world, directions)
        )
        for end, neighbour in route.neighbours.items():
            if frames[end] == route.frames[end] and len(frames) > 2:
                carrier = roots[0 if route.root_bone else end]
                known = np.where(np.isnan(neighbour.roots), carrier, neighbour.roots)
                made = blended_at(
                    end, body, made, neighbour._replace(roots=known), route.blend, rate
                )
        poses = made.under(body, roots[part])
        if route.root_bone:
            poses = _carried(performer.skeleton, poses, route.root_bone, roots[part], roots[0])
        trail = Trail.blank(len(frames))
        trail = trail._replace(
            phases=made.phases[:, None], leads=1.0 * made.leads[:, None], held=1.0 * made.held
        )
        if body:
            spots = spots_of(limbs.contacts, times[part])
            trail = trail._replace(stretches=made.of(body).stretches(), spots=spots)
        return Performance(frames, route.cuts, poses, trail, performer, choices, sources)


def digest_of(arrays: Iterable[Floats | float | None]) -> str:
    rounded = (np.round(np.nan_to_num(each), 3) + 0.0 for each in arrays if each is not None)
    return f"{zlib.crc32(b''.join(each.tobytes() for each in rounded)):x}"


def _world_or_none(scene: bpy.types.Scene) -> World | None:
    try:
        return loading.load_world(scene)
    except TraverseError:
        return None  # A take outlives its level. The feet then take the ground to be flat.


def _carried(
    skeleton: Skeleton, poses: Floats, root_bone: str, roots: Floats, start: Floats
) -> Floats:
    """The root itself stays at the `start`."""
    if root_bone not in skeleton.names:
        raise TraverseError(f'the rig has no bone "{root_bone}" to carry the root motion')
    chosen, rig = skeleton.names.index(root_bone), PoseArray(skeleton, poses)
    turns, first = yaws(np.radians(roots[:, 3])), yaws(np.radians(start[3]))
    motions = transforms(first.T @ turns, (roots[:, :3] - start[:3]) @ first)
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
