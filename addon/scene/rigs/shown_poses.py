"""A rig's pose as Blender has evaluated it, in the form that the passes work on."""

from typing import Any

import numpy as np

from ...animation.body import Body
from ...animation.pose_arrays import PoseArray
from ...animation.skeleton import Pose
from ...core.vectors import Floats
from .performer import Performer
from .pose_rows import matrices_of, pose_of


def shown_pose(performer: Performer, bones: Any) -> Pose:
    poses, own = PoseArray.at_rest(performer.skeleton), pose_of(bones)
    poses.poses[:, : len(own)] = own
    joints = [bones.find(name) for name in performer.bone_map.bones.values()]
    matrices = np.array(performer.space, float) @ matrices_of(bones, joints)[None]
    return np.asarray(with_joints(poses, performer, matrices).poses[0])


def with_joints(poses: PoseArray, performer: Performer, matrices: Floats) -> PoseArray:
    """On a control rig, the joints are where its controls have put them, whichever those were.

    The matrices are [frames, joints, 4, 4] in the character's space, in the bone map's order.
    """
    skeleton = performer.skeleton
    if not (skeleton.humanoid and skeleton.controls):
        return poses
    poses.poses[:, performer.held] = skeleton.base[performer.held]
    for index, joint in enumerate(performer.bone_map.bones):
        poses.set_matrix(skeleton.humanoid.joints[joint], matrices[:, index])
    # A bone that deforms may share out its twist, but a knee's pole goes by its thigh's.
    body = Body(skeleton, skeleton.humanoid)
    pose = body.read(poses.poses)
    for leg in body.legs:
        pose.square_up(leg)
    return PoseArray(skeleton, body.write(pose, poses.poses))
