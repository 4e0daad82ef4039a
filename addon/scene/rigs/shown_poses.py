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
    put_joints(
        poses, performer, np.array(performer.space, float) @ matrices_of(bones, joints)[None]
    )
    if not (performer.skeleton.controls and performer.skeleton.humanoid):
        return np.asarray(poses.poses[0])
    # A bone that deforms may share out its twist, but a knee's pole goes by its thigh's.
    body = Body(performer.skeleton, performer.skeleton.humanoid)
    pose = body.read(poses.poses)
    for leg in body.legs:
        pose.square_up(leg)
    return np.asarray(body.write(pose, poses.poses)[0])


def put_joints(poses: PoseArray, performer: Performer, matrices: Floats) -> None:
    """On a control rig, the joints are where its controls have put them, whichever those were.

    The matrices are [frames, joints, 4, 4] in the character's space, in the bone map's order.
    """
    skeleton = performer.skeleton
    if (body := skeleton.humanoid) and skeleton.controls:
        poses.poses[:, performer.held] = skeleton.base[performer.held]
        for index, joint in enumerate(performer.bone_map.bones):
            poses.set_matrix(body.joints[joint], matrices[:, index])
