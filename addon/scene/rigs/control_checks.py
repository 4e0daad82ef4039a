"""Try a rig out, to see what moves its joints and whether they go where they are sent."""

import math
from collections.abc import Sequence

import numpy as np
from mathutils import Matrix, Quaternion

from ...animation.body import Body
from ...animation.control_rigs import BoneMap
from ...animation.humanoid_map import SIDES, HumanoidMap, title_of_joint
from ...animation.pose_arrays import PoseArray
from ...animation.skeleton import ROTATION, Skeleton
from ...animation.sources.posing import rig_pose
from ...animation.sources.shapes import Foot, Hand, Shape
from .pose_rows import read
from .scratch_scene import ScratchScene

OBEYS = 0.04
"""In leg lengths. A joint that ends further than this from where it was sent cannot be posed."""
CHECKED = ("hips", "head", *(side + part for part in ("Foot", "Hand") for side in SIDES))
TRIAL = Shape(
    (Foot(0.3, 0.2, 10), Foot(-0.2, 0.0, 20)), (Hand(0.6, 0.2), Hand(-0.2, -0.7)), 0.25, 0.1, 15, 10
)
NUDGE = Quaternion((0.6, 0.48, 0.64), 0.4)


def posing_problem(
    room: ScratchScene, skeleton: Skeleton, body: HumanoidMap, bone_map: BoneMap, space: Matrix
) -> str:
    """Why the rig cannot be posed by this map, or nothing if it can."""
    if not all(skeleton.has_length(limb) for limb in body.limbs):
        return "two joints of a limb are in one place"
    trial = PoseArray(skeleton, rig_pose(poses := Body(skeleton, body), TRIAL)[None])
    bones = room.bones_in(trial.poses[0], bone_map.switches)
    for joint in filter(bone_map.bones.__contains__, CHECKED):
        name, sent = bone_map.bones[joint], trial.at(body.joints[joint])[0]
        if math.dist(space @ bones[name].head, sent) > OBEYS * poses.leg:
            return f'"{name}" does not go where the {title_of_joint(joint)} is sent'
    return ""


def movers_among(
    room: ScratchScene, skeleton: Skeleton, bone_map: BoneMap, suspects: Sequence[int]
) -> list[int]:
    """The bones that would move a joint from where the controls put it, as a heel roll does."""
    joints = [skeleton.names.index(name) for name in bone_map.bones.values()]
    # The first trial nudges nothing, and the others are compared with it.
    still, movers, groups = None, [], [[], suspects] if suspects else []
    while groups:
        trials, tried, groups = PoseArray.at_rest(skeleton, len(groups)), groups, []
        for pose, group in zip(trials.poses, tried, strict=True):
            pose[list(group), ROTATION] = NUDGE[:]
        trials.move_controls()
        for pose, group in zip(trials.poses, tried, strict=True):
            matrices = read(room.bones_in(pose, bone_map.switches), "matrix", 16)[joints]
            still = matrices if still is None else still
            if np.abs(matrices - still).max() > 1e-3:
                if len(group) == 1:
                    movers.append(group[0])
                else:
                    groups += [group[: len(group) // 2], group[len(group) // 2 :]]
    return movers
