"""Where the character goes in a bake whose root stays still, since a bone carries the motion."""

from typing import NamedTuple

import bpy
import numpy as np

from ...core.vectors import Floats
from ...curves.easing import eased_headings
from ...replay.sampler import Sampler
from .. import units
from ..bake import planning, status
from ..character.characters import scene_of
from ..properties import character_data
from ..takes.store import Take
from .span import Span


class RootMotion(NamedTuple):
    bone: str
    matrices: Floats
    """The take's position and heading on each frame, in the space of the root where it stays."""


def root_motion_of(root: bpy.types.Object, take: Take, span: Span) -> RootMotion | None:
    """None if the root itself goes wherever the character does."""
    scene, bone = scene_of(root), character_data(root).rig.root_bone
    options = planning.Options.of(scene)
    if options.in_place or not bone:
        return None
    sampler = Sampler(take.trace)
    if options.ease_turns:
        sampler.headings = eased_headings(take.trace)
    times = (np.arange(len(span.frames)) / units.frame_rate(scene) - span.lead) / span.pace
    times = np.clip([0, *times], 0, take.trace.duration)
    places = np.column_stack([sampler.position(times), sampler.heading(times)])
    if found := status.playing_bake(root, take, options):  # It may go on from an earlier take.
        places[0] = found[1].facts.get("stays_at", places[0])
    headings = np.radians(places[:, 3])
    matrices = np.tile(np.eye(4), (len(times), 1, 1))
    matrices[:, 0, 0] = matrices[:, 1, 1] = np.cos(headings)
    matrices[:, 1, 0], matrices[:, 0, 1] = np.sin(headings), -np.sin(headings)
    matrices[:, :3, 3] = places[:, :3] / units.metres_per_unit(scene)
    return RootMotion(bone, np.linalg.inv(matrices[0]) @ matrices[1:])
