"""A humanoid's hands: how they lie on a surface, and their fingers."""

import math

import numpy as np
from mathutils import Quaternion, Vector

from ..core.vectors import Floats
from ..curves.sampled_fit import Marks
from .humanoid_map import Limb
from .pose_arrays import PoseArray, blended, from_quaternions, from_rotation_vectors, to_quaternions
from .signals import bridged, nearness
from .skeleton import FORWARD, ROTATION, ROUNDING, SIDEWAYS, UPWARD, Pose, Skeleton

KNUCKLES, SPLAYED = 0.11, math.radians(30)
"""A finger starts further than these arm lengths from the wrist, and points within that angle."""
CURLS = (1.5, 3.0), (55.0, 150.0)
"""Speeds in m/s, and the degrees by which a whole finger is curled at each."""
HOOK = 3.6
"""The curl that brings the fingertips down on a surface, for each degree that the hand rises."""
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


class Hands:
    """Poses a rig's fingers: flat or hooked on what they hold, and loosely closed otherwise."""

    def __init__(self, skeleton: Skeleton, is_animated: Marks) -> None:
        """Bones that a clip animates, or that the user has posed, are changed only for a hold."""
        self._flat = skeleton.flat_hands[0] if skeleton.flat_hands else skeleton.base
        self._bones, self._axes = skeleton.fingers, list[Floats]()
        self._is_loose = ~is_animated & (skeleton.base[:, ROTATION.start] > 1 - ROUNDING)
        for arm, bones in zip(
            skeleton.humanoid.arms if skeleton.humanoid else (), self._bones, strict=False
        ):
            unlaid, wrist = palm_down(skeleton, arm).inverted(), skeleton.rest_at(arm.end)
            ahead, across, curling = unlaid @ FORWARD, unlaid @ SIDEWAYS, []
            for bone in bones:
                # A thumb points aside, and the bones of the palm start at the wrist.
                head, parent = skeleton.rest_at(bone), skeleton.parents[bone]
                is_far = (head - wrist).dot(ahead) > KNUCKLES * skeleton.length(arm)
                if is_far and (head - skeleton.rest_at(parent)).angle(ahead, 0.0) < SPLAYED:
                    curling.append(bone)
            longest = max((len(skeleton.lineages[b] & {*curling}) for b in curling), default=1)
            axes = [
                skeleton.rest[b].to_quaternion().inverted() @ across * (b in curling) for b in bones
            ]
            self._axes.append(np.array(axes, float) / longest)

    def pose(self, poses: Floats, speeds: Floats, held: Marks, grips: Floats, rate: float) -> None:
        for bones, axes, is_held, grip in zip(
            self._bones, self._axes, held.T, grips.T, strict=True
        ):
            if bones:
                free = poses[:, bones]
                loose = self._curled(bones, axes, np.interp(speeds, *CURLS))
                free[:, self._is_loose[bones]] = loose[:, self._is_loose[bones]]
                hooks = bridged(HOOK * grip, 0 * grip, is_held, rate / 2)
                poses[:, bones] = blended(
                    free, self._curled(bones, axes, hooks), nearness(is_held, rate / 2)
                )

    def _curled(self, bones: list[int], axes: Floats, degrees: Floats) -> Floats:
        rows = np.tile(self._flat[bones], (len(degrees), 1, 1))
        curls = from_rotation_vectors(np.radians(degrees)[:, None, None] * axes)
        rows[..., ROTATION] = to_quaternions(from_quaternions(rows[..., ROTATION]) @ curls)
        return rows


def fingers_of(skeleton: Skeleton, arm: Limb) -> list[int]:
    return [bone for bone, line in enumerate(skeleton.lineages) if arm.end in line - {bone}]


def flattened(skeleton: Skeleton, skin: dict[int, Floats]) -> tuple[Pose, dict[int, Floats]]:
    """The rest pose with no thumb or finger lower than its palm, and the skin in that pose."""
    rig, skin = PoseArray.at_rest(skeleton), dict(skin)
    for arm in skeleton.humanoid.arms if skeleton.humanoid else ():
        up = palm_down(skeleton, arm).inverted() @ UPWARD
        fingers = [bone for bone in fingers_of(skeleton, arm) if bone in skin]
        roots = [bone for bone in fingers if skeleton.parents[bone] == arm.end]
        for root, joint in zip(roots, rig.positions(roots)[0], strict=True):
            bones = [bone for bone in fingers if root in skeleton.lineages[bone]]
            points = np.concatenate([skin[bone] for bone in bones])
            way = Vector(points[(points @ np.array(up)).argmin()] - joint)
            palm = ((skin.get(arm.end, points) - joint) @ np.array(up)).min()
            if way.dot(up) < min(palm, 0) and -way.length < palm:
                angle = way.angle(up) - math.acos(min(palm / way.length, 0))
                rig.turn(root, turn := np.array(Quaternion(way.cross(up), angle).to_matrix()))
                for bone in bones:
                    skin[bone] = (skin[bone] - joint) @ turn.T + joint
    return rig.poses[0], skin
