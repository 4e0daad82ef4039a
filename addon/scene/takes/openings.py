"""The pose and the stride that a rig is keyed in where a play starts, for the live body."""

import math
from typing import Any

import bpy
import numpy as np

from ...animation.blending import Neighbour
from ...animation.live import RATE, Opening
from ...animation.pose_arrays import PoseArray, normalized, without_flips, yaws
from ...animation.skeleton import ROTATION
from ...animation.sources.directions import Strides
from ...core.vectors import Floats, turn_between
from ...formats.bakes import unpack_trail
from ...simulation.commands import Command
from ...simulation.trace import Trace
from .. import units
from ..bake import sections
from ..character.characters import scene_of
from ..fcurves import keyed_curves_of
from ..frames.evaluation import evaluator_of
from ..options import scene_options
from ..properties import character_data
from ..rigs import binding
from ..rigs.own_pose import posed_bones
from ..rigs.performer import Performer
from ..rigs.shown_poses import shown_pose
from . import entrances


def opening_of(root: bpy.types.Object, trace: Trace, command: Command) -> Opening:
    scene, pose = scene_of(root), _pose_before(root, trace)
    blend = scene_options(scene).blend / units.frame_rate(scene) if pose else 0.0
    return Opening(command, pose, blend, _stride_of(root, trace))


def _stride_of(root: bpy.types.Object, trace: Trace) -> Strides | None:
    """That of the bake which it goes on from. Out of step with it, a blend would trip."""
    for section in sections.in_use(root, with_blobs=True) if trace.start.state else ():
        if section.first < trace.frame <= section.last and "trail" in section.blobs:
            places = np.array([trace.frame - section.first])
            return unpack_trail(section.blobs["trail"]).at(places).strides(np.array([False]))
    return None


def _pose_before(root: bpy.types.Object, trace: Trace) -> Neighbour | None:
    """On the trace's first frame, and one of the live body's frames before that.

    There is none if the body has no keys, or they put it too far away to blend from.
    """
    scene, rig = scene_of(root), binding.rig_of(root)
    if not (rig and scene_options(scene).blend):
        return None
    performer = binding.performer_of(root)
    if not _is_keyed(rig, performer):
        return None
    frames = trace.frame - np.array([1, 0.5, 0]) * units.frame_rate(scene) / RATE
    with evaluator_of(scene, [rig]) as evaluator:
        rigs = (evaluator.evaluated(rig, evaluator.go_to(frame)) for frame in frames.tolist())
        poses = [shown_pose(performer, each.pose.bones) for each in rigs]
    roots, first = _roots_of(root, trace), trace.states[0]
    if humanoid := performer.skeleton.humanoid:
        [hips] = PoseArray(performer.skeleton, poses[-1][None]).at(humanoid.hips)
        hips = roots[1, :3] + yaws(np.radians(roots[1, 3])) @ hips
        if math.dist(hips[:2], first.position[:2]) > trace.settings.height:
            return None
    return Neighbour(roots, _last_step(np.array(poses)))


def _is_keyed(rig: Any, performer: Performer) -> bool:
    """As in a bake, keys on a humanoid's spare bones, such as a jaw, do not count."""
    posed = posed_bones(rig, performer.bone_map)
    bones = {bone.path_from_id() for bone in rig.pose.bones if bone.name in posed or not posed}
    return any(curve.data_path.rpartition(".")[0] in bones for curve in keyed_curves_of(rig))


def _roots_of(root: bpy.types.Object, trace: Trace) -> Floats:
    """[2, 4]: where what carries those poses is. A root that is elsewhere brings them along."""
    first, [keyed] = trace.states[0], entrances.keyed_placements(root, [trace.frame])
    is_carried = character_data(root).rig.root_bone and not scene_options(scene_of(root)).in_place
    if is_carried and any(s.first < trace.frame <= s.last for s in sections.in_use(root)):
        return np.array([keyed, keyed])  # The poses hold the travel.
    at = np.array([*first.position, first.heading])
    # A bake eases the root's turns, so on a take its heading need not be the capsule's.
    if math.dist(keyed[:3], first.position) < entrances.ON_THE_TAKE and trace.start.state:
        at[3] += turn_between(at[3], keyed[3])
    return np.array([at - np.append(first.velocity, 0) / RATE, at])


def _last_step(poses: Floats) -> Floats:
    """From three poses half a frame apart. It goes by the lesser step, as one may be a cut."""
    poses[..., ROTATION] = without_flips(poses[..., ROTATION])
    step = min(np.diff(poses, axis=0), key=lambda each: float(np.abs(each).sum()))
    before = poses[-1] - 2 * step
    before[:, ROTATION] = normalized(before[:, ROTATION])
    return np.array([before, poses[-1]])
