"""Lay a hand flat, to put it on a ledge or a wall."""

import math

import numpy as np
from mathutils import Quaternion, Vector

from ..core.vectors import Floats
from .humanoid_map import Limb
from .skeleton import FORWARD, SIDEWAYS, UPWARD, Pose, PoseBuffer, Skeleton


def palm_down(skeleton: Skeleton, arm: Limb, facing: Quaternion) -> Quaternion:
    """The turn that lays a hand flat, with its fingers the way that the character faces."""
    forearm, sideways = skeleton.rest_at(arm.end) - skeleton.rest_at(arm.lower), SIDEWAYS * arm.side
    return facing @ sideways.rotation_difference(FORWARD) @ forearm.rotation_difference(sideways)


def palm_thickness(skeleton: Skeleton, arm: Limb) -> float:
    """From the wrist down to the skin of a flat hand."""
    if not (skeleton.flat_hands and (patch := skeleton.flat_hands[1].get(arm.end))):
        return 0.0
    laid = palm_down(skeleton, arm, Quaternion()).to_matrix() @ skeleton.rest[arm.end].to_3x3()
    return -float((patch.points @ np.array(laid)[2]).min())


def fingers_of(skeleton: Skeleton, arm: Limb) -> list[int]:
    return [bone for bone, line in enumerate(skeleton.lineages) if arm.end in line - {bone}]


def flattened(skeleton: Skeleton, skin: dict[int, Floats]) -> tuple[Pose, dict[int, Floats]]:
    """The rest pose with no thumb or finger lower than its palm, and the skin in that pose."""
    buffer, skin = PoseBuffer(skeleton, skeleton.rest_pose()), dict(skin)
    for arm in skeleton.humanoid.arms if skeleton.humanoid else ():
        up = palm_down(skeleton, arm, Quaternion()).inverted() @ UPWARD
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
