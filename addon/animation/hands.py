"""Lay a hand flat, to put it on a ledge or a wall."""

import math

import numpy as np
from mathutils import Quaternion, Vector

from ..core.vectors import Floats
from ..curves.sampled_fit import Marks
from .humanoid_map import Limb
from .pose_arrays import blended
from .signals import nearness
from .skeleton import FORWARD, SIDEWAYS, UPWARD, Pose, PoseBuffer, Skeleton


THINNEST = 0.015
"""In metres, from a wrist to the skin under it."""


def palm_down(skeleton: Skeleton, arm: Limb) -> Quaternion:
    """The rotation that lays a hand flat, with its fingers the way that the character faces."""
    forearm, sideways = skeleton.rest_at(arm.end) - skeleton.rest_at(arm.lower), SIDEWAYS * arm.side
    return sideways.rotation_difference(FORWARD) @ forearm.rotation_difference(sideways)


def flat_hand(skeleton: Skeleton, arm: Limb) -> tuple[Floats, float]:
    """That rotation as a matrix, and the height of the wrist over the skin then."""
    laid = np.array(palm_down(skeleton, arm).to_matrix(), float)
    up = (laid @ np.array(skeleton.rest[arm.end])[:3, :3])[2]
    parts = skeleton.flat_hands[1].get(arm.end, []) if skeleton.flat_hands else []
    return laid, max([THINNEST, *(-float((part @ up).min()) for part in parts)])


def open_hands(
    skeleton: Skeleton, poses: Floats, fingers: list[list[int]], held: Marks, rate: float
) -> None:
    """Lay the fingers flat in a rig's poses, on the frames on which a hand is on something."""
    for bones, is_held in zip(fingers, held.T, strict=True):
        if skeleton.flat_hands and bones and is_held.any():
            flat = skeleton.flat_hands[0][None, bones]
            poses[:, bones] = blended(poses[:, bones], flat, nearness(is_held, rate / 4))


def fingers_of(skeleton: Skeleton, arm: Limb) -> list[int]:
    return [bone for bone, line in enumerate(skeleton.lineages) if arm.end in line - {bone}]


def flattened(skeleton: Skeleton, skin: dict[int, Floats]) -> tuple[Pose, dict[int, Floats]]:
    """The rest pose with no thumb or finger lower than its palm, and the skin in that pose."""
    buffer, skin = PoseBuffer(skeleton, skeleton.rest_pose()), dict(skin)
    for arm in skeleton.humanoid.arms if skeleton.humanoid else ():
        up = palm_down(skeleton, arm).inverted() @ UPWARD
        fingers = [bone for bone in fingers_of(skeleton, arm) if bone in skin]
        for root in (bone for bone in fingers if skeleton.parents[bone] == arm.end):
            bones, joint = [b for b in fingers if root in skeleton.lineages[b]], buffer.at(root)
            points = np.concatenate([skin[bone] for bone in bones])
            way = Vector(points[(points @ np.array(up)).argmin()]) - joint
            palm = (skin.get(arm.end, points) @ np.array(up)).min() - joint.dot(up)
            if way.dot(up) < min(palm, 0) and -way.length < palm:
                angle = way.angle(up) - math.acos(min(palm / way.length, 0))
                buffer.turn(root, turn := Quaternion(way.cross(up), angle))
                for bone in bones:
                    skin[bone] = (skin[bone] - joint[:]) @ np.array(turn.to_matrix()).T + joint[:]
    return buffer.pose, skin
